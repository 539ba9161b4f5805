#include "core/tensors/checkpoints/pickle/walk.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/checksum.h"
#include "core/base/import_limits.h"
#include "core/base/words.h"
#include "core/tensors/checkpoints/pickle/key_names.h"
#include "core/tensors/checkpoints/pickle/plain_values.h"

namespace twinrun::pickle {
namespace {

/// Functions that only wrap their first argument, which is then listed in their place.
bool only_wraps(std::string_view function) {
    return starts_with_one_of(
        function, {"torch._utils._rebuild_parameter", "torch._utils._rebuild_device_tensor_from",
                   "torch.Size", "torch.serialization._get_layout", "torch.jit._pickle.",
                   "collections.Counter"});
}

/// Classes and functions whose arguments and state are all plain data that training depends on,
/// such as sparse tensors and generators.
bool is_plain_data(std::string_view function) {
    return starts_with_one_of(
        function, {"torch._utils._rebuild_sparse", "torch._utils._rebuild_qtensor",
                   "torch._utils._rebuild_nested", "torch._C.Generator", "torch.Generator",
                   "torch.device", "numpy.random.", "random.Random", "builtins.complex",
                   "builtins.range", "builtins.slice", "collections.deque"});
}

/// Inside an object that is not understood, only tensors are taken.
enum class Takes : std::uint8_t { everything, tensors };

/// The plain values of a longer list or dict, such as a vocabulary, are compared as one digest.
constexpr std::size_t most_named_items = 1000;

/// Shorter `bytes` in an object are more likely a date than weights.
constexpr std::size_t least_bytes_of_weights = 256;

// NOLINTBEGIN(misc-no-recursion): `visit` refuses to go deeper than limits::pickle_depth.
class Walk {
public:
    Walk(Storages storages, const std::string& file)
        : arrays_(std::move(storages), file), file_(file) {}

    void visit(const Value& value, Takes takes) {
        count_visits(1 + value.items.size());
        if (auto array = arrays_.find(value)) {
            if (takes == Takes::everything || array->kind == StoredKind::tensor ||
                array->values.size() >= least_bytes_of_weights) {
                add(std::move(*array));
            }
            return;
        }
        if (takes == Takes::everything) {
            if (auto plain = plain_value(value)) {
                add(std::move(*plain));
                return;
            }
        }
        if (!is_worth_entering(value, takes)) {
            return;
        }
        if (path_.size() == limits::pickle_depth) {
            throw_beyond(file_, limits::pickle_depth, "levels of nesting");
        }
        const std::size_t found_before = found_.size();
        path_.push_back(&value);
        if (value.arguments != nullptr) {
            visit_call(value, takes);
        }
        visit_items(value, takes, value.kind == Kind::set);
        path_.pop_back();
        if (takes == Takes::everything && found_.size() == found_before) {
            add({.type = "empty", .kind = StoredKind::value});
        }
    }

    StoredTensors finish() { return std::move(found_); }

private:
    /// Skips cycles, and unknown objects that were searched before. A tied weight is still listed
    /// under each of its names.
    bool is_worth_entering(const Value& value, Takes takes) {
        const bool is_tensor = value.text().starts_with("torch._");
        return (!value.items.empty() || value.arguments != nullptr) &&
               std::ranges::count(path_, &value) == 0 &&
               (takes == Takes::everything || is_tensor || searched_.insert(&value).second);
    }

    void visit_call(const Value& call, Takes takes) {
        const std::string_view function = call.text();
        const Value& first = item(call.arguments, 0);
        if (function == "torch._tensor._rebuild_from_type_v2") {
            // Its arguments are a function, the class, that function's arguments and the
            // attributes.
            visit({.kind = Kind::call,
                   .held_text = first.held_text,
                   .arguments = &item(call.arguments, 2)},
                  takes);
            visit_attributes(item(call.arguments, 3), takes);
        } else if (function == "torch._utils._rebuild_parameter_with_state") {
            visit(first, takes);
            visit_attributes(item(call.arguments, 3), takes);
        } else if (only_wraps(function)) {
            visit(first, takes);
        } else if (function == "builtins.set" || function == "builtins.frozenset") {
            visit_items(first, takes, true);
        } else if (function == "collections.OrderedDict" || function == "collections.defaultdict") {
            // Their items are visited as a dict's. Python 2 passed them as a list of pairs.
            for (const Value* const pair : first.items) {
                visit_as(name_of_key(item(pair, 0), takes), item(pair, 1), takes);
            }
            // A state_dict keeps its modules' versions here, which no other format has.
            if (call.state != nullptr) {
                visit(*call.state, Takes::tensors);
            }
        } else if (is_plain_data(function)) {
            visit_parts(call, function.starts_with("torch._utils") ? Takes::everything : takes);
        } else {
            const bool has_only_items =
                !call.items.empty() && call.arguments->items.empty() && call.state == nullptr;
            if (takes == Takes::everything && !has_only_items) {
                add({.type = function.empty() ? "object" : std::string(function),
                     .kind = StoredKind::unread});
            }
            visit_parts(call, Takes::tensors);
        }
    }

    /// `attributes` is a dict, or a pair of dicts if the class has slots.
    void visit_attributes(const Value& attributes, Takes takes) {
        for (const Value* const dict :
             {&attributes, &item(&attributes, 0), &item(&attributes, 1)}) {
            if (dict->has_keys && !dict->items.empty()) {
                visit(*dict, takes);
            }
        }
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
        const bool is_list = !container.has_keys && !is_set;
        std::vector<std::tuple<std::string, Kind, std::size_t>> keys;
        for (std::size_t at = 0; at < container.items.size() && !is_list; at += step) {
            keys.emplace_back(name_of_key(*container.items[at], takes), container.items[at]->kind,
                              at);
        }
        std::ranges::sort(keys);

        const std::size_t count = container.items.size() / step;
        std::uint64_t digest = 0;
        for (std::size_t number = 0; number < count; ++number) {
            const std::size_t found_before = found_.size();
            if (is_list) {
                visit_as(std::to_string(number), *container.items[number], takes);
            } else {
                const auto& [key, kind, at] = keys[number];
                visit_as(key, *container.items[at + step - 1], takes);
            }
            if (count > most_named_items) {
                fold_plain_values(found_before, digest);
            }
        }
        if (digest != 0) {
            const auto bytes = std::make_shared<std::string>(std::to_string(digest));
            add({"", "many values", {}, ValueView(bytes_in_memory(bytes)), StoredKind::value});
        }
    }

    /// Replaces the values found from `first` on by a digest, unless tensors are among them.
    void fold_plain_values(std::size_t first, std::uint64_t& digest) {
        const auto latest = std::span(found_).subspan(first);
        if (std::ranges::count(latest, StoredKind::value, &StoredTensor::kind) <
            std::ssize(latest)) {
            return;
        }
        for (const StoredTensor& value : latest) {
            count_visits(value.values.size() / 64);
            digest = fold(digest, checksum(value.name.substr(name_.size()) + '\0' + value.type));
            value.values.read(1 << 20, [&](const std::vector<std::byte>& bytes) {
                digest = fold(digest, checksum(bytes));
            });
            uses_of_names_.erase(value.name);
        }
        found_.resize(first);
    }

    std::string name_of_key(const Value& key, Takes takes) {
        const std::optional<std::string> name = key_name(key, arrays_);
        count_visits(1 + (name ? name->size() : limits::tensor_name_bytes) / 8);
        if (!name && takes == Takes::everything) {
            add({.type = "a key of over 1 KB", .kind = StoredKind::unread});
        }
        // Skipping these three keys gives a whole model the same names as its state_dict.
        const bool is_skipped = takes == Takes::tensors &&
                                (name == "_modules" || name == "_parameters" || name == "_buffers");
        return is_skipped ? "" : name.value_or("(a large key)");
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
        count_visits(name_.size() / 64);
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
