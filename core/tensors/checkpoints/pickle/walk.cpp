#include "core/tensors/checkpoints/pickle/walk.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/import_limits.h"
#include "core/tensors/checkpoints/pickle/plain_values.h"

namespace twinrun::pickle {
namespace {

bool starts_with_one_of(std::string_view name, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return name.starts_with(start); });
}

/// These stand for their first argument.
bool only_wraps(std::string_view function) {
    return starts_with_one_of(
        function, {"torch._utils._rebuild_parameter", "torch._utils._rebuild_device_tensor_from",
                   "torch.Size", "torch.serialization._get_layout", "torch.jit._pickle.",
                   "collections.Counter"});
}

/// All that these are called with, and all of their state, is data that training depends on. Among
/// them are the sparse and the quantized tensors.
bool is_plain_data(std::string_view function) {
    return starts_with_one_of(
        function, {"torch._utils._rebuild_sparse", "torch._utils._rebuild_qtensor",
                   "torch._utils._rebuild_nested", "torch._C.Generator", "torch.Generator",
                   "torch.device", "numpy.random.", "random.Random", "builtins.complex",
                   "builtins.range", "builtins.slice", "collections.deque"});
}

/// Inside an object that is not understood, only tensors are taken.
enum class Takes : std::uint8_t { everything, tensors };

// NOLINTBEGIN(misc-no-recursion): `visit` refuses to go deeper than limits::pickle_depth.
class Walk {
public:
    Walk(Storages storages, const std::string& file)
        : arrays_(std::move(storages), file), file_(file) {}

    void visit(const Value& value, Takes takes) {
        count_visits(1 + value.items.size());
        if (auto array = arrays_.find(value)) {
            add(std::move(*array));
            return;
        }
        if (takes == Takes::everything) {
            if (auto plain = plain_value(value)) {
                add(std::move(*plain));
                return;
            }
        }
        // Objects may refer to their owners, and many to one other.
        const bool is_known = (value.items.empty() && value.arguments == nullptr) ||
                              std::ranges::count(path_, &value) > 0 ||
                              (takes == Takes::tensors && !searched_.insert(&value).second);
        if (is_known) {
            return;
        }
        if (path_.size() == limits::pickle_depth) {
            throw_beyond(file_, limits::pickle_depth, "levels of nesting");
        }
        path_.push_back(&value);
        if (value.arguments != nullptr) {
            visit_call(value, takes);
        }
        visit_items(value, takes, value.kind == Kind::set);
        path_.pop_back();
    }

    StoredTensors finish() { return std::move(found_); }

private:
    void visit_call(const Value& call, Takes takes) {
        const std::string_view function = call.text();
        const Value& first = item(call.arguments, 0);
        if (function == "torch._tensor._rebuild_from_type_v2") {
            visit_tensor_subclass(call, takes);
        } else if (only_wraps(function)) {
            visit(first, takes);
        } else if (function == "builtins.set" || function == "builtins.frozenset") {
            count_visits(first.items.size());
            visit_items(first, takes, true);
        } else if (function == "collections.OrderedDict" || function == "collections.defaultdict") {
            // Their items are visited as a dict's. Python 2 passed them as a list of pairs.
            for (const Value* const pair : first.items) {
                visit_as(key_text(item(pair, 0)), item(pair, 1), takes);
            }
            if (call.items.empty() && first.items.empty()) {
                visit({Kind::dict}, takes);
            }
        } else if (is_plain_data(function)) {
            visit_parts(call, takes);
        } else {
            const bool has_only_items =
                !call.items.empty() && call.arguments->items.empty() && call.state == nullptr;
            if (takes == Takes::everything && !has_only_items) {
                add({.type = class_of(call), .kind = StoredKind::unread});
            }
            visit_parts(call, Takes::tensors);
        }
    }

    /// The arguments are a function, the class, that function's arguments, and the attributes.
    void visit_tensor_subclass(const Value& call, Takes takes) {
        const Value tensor{.kind = Kind::call,
                           .held_text = item(call.arguments, 0).held_text,
                           .arguments = &item(call.arguments, 2)};
        if (auto array = arrays_.find(tensor)) {
            add(std::move(*array));
        } else if (takes == Takes::everything) {
            add({.type = std::string(
                     item(call.arguments, 1).text().substr(0, limits::tensor_name_bytes)),
                 .kind = StoredKind::unread});
        }
        visit(item(call.arguments, 3), Takes::tensors);
    }

    void visit_parts(const Value& call, Takes takes) {
        if (!call.arguments->items.empty()) {
            visit_as("args", *call.arguments, takes);
        }
        if (call.state != nullptr) {
            visit_as(call.state->has_keys ? "" : "state", *call.state, takes);
        }
    }

    /// The order of a dict or a set is left out, since Python may give another in each process.
    void visit_items(const Value& container, Takes takes, bool is_set) {
        const std::size_t step = container.has_keys ? 2 : 1;
        if (!container.has_keys && !is_set) {
            for (std::size_t at = 0; at < container.items.size(); ++at) {
                visit_as(std::to_string(at), *container.items[at], takes);
            }
            return;
        }
        std::vector<std::tuple<std::string, Kind, std::size_t>> keys;
        for (std::size_t at = 0; at < container.items.size(); at += step) {
            keys.emplace_back(key_text(*container.items[at]), container.items[at]->kind, at);
            count_visits(std::get<0>(keys.back()).size() / 64);
        }
        std::ranges::sort(keys);
        for (const auto& [key, kind, at] : keys) {
            // Without these three, a whole model has the names of its state_dict.
            const bool is_skipped =
                takes == Takes::tensors &&
                (key == "_modules" || key == "_parameters" || key == "_buffers");
            visit_as(is_skipped ? "" : key, *container.items[at + step - 1], takes);
        }
    }

    void visit_as(const std::string& key, const Value& value, Takes takes) {
        const std::size_t length = name_.size();
        name_.append(name_.empty() || key.empty() ? "" : ".").append(key);
        if (name_.size() > limits::tensor_name_bytes) {
            throw_beyond(file_, limits::tensor_name_bytes, "bytes in a name");
        }
        visit(value, takes);
        name_.resize(length);
    }

    static std::string class_of(const Value& call) {
        return call.text().empty() ? "object" : std::string(call.text());
    }

    /// A few bytes of pickle can refer to one list a billion times over.
    void count_visits(std::size_t count) {
        visits_ += count;
        if (visits_ > 4 * limits::pickle_values) {
            throw_beyond(file_, limits::pickle_values, "Python objects");
        }
    }

    void add(StoredTensor tensor) {
        // The keys 1 and "1" give one name, and so do "a.b" and "b" in "a".
        const std::size_t uses = ++uses_of_names_[name_];
        tensor.name = name_ + (uses == 1 ? "" : " (" + std::to_string(uses) + ")");
        found_.push_back(std::move(tensor));
        check_tensor_count(found_.size(), file_);
    }

    Arrays arrays_;
    std::string file_;
    std::string name_;
    std::vector<const Value*> path_;
    std::unordered_set<const Value*> searched_;
    std::unordered_map<std::string, std::size_t> uses_of_names_;
    std::size_t visits_ = 0;
    StoredTensors found_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

StoredTensors list_contents(const Value& saved, Storages storages, const std::string& file) {
    Walk walk(std::move(storages), file);
    walk.visit(saved, Takes::everything);
    return walk.finish();
}

}  // namespace twinrun::pickle
