#include "core/tensors/checkpoints/pickle/walk.h"

#include <algorithm>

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

/// Classes and functions whose name says nothing that their arguments do not, or changes with the
/// library's version.
bool is_plain_data(std::string_view function) {
    return starts_with_one_of(
        function, {"torch._utils._rebuild_sparse", "torch._utils._rebuild_qtensor",
                   "torch._utils._rebuild_nested", "torch._C.Generator", "torch.Generator",
                   "torch.device", "numpy.random.", "random.Random", "builtins.complex",
                   "builtins.range", "builtins.slice", "collections.deque"});
}

/// The plain values of a longer list or dict, such as a vocabulary, are compared as one digest.
constexpr std::size_t most_named_items = 1000;

// NOLINTBEGIN(misc-no-recursion): `visit` refuses to go deeper than limits::pickle_depth.
class Walk {
public:
    Walk(Storages storages, const std::string& file)
        : arrays_(std::move(storages), file), file_(file) {}

    void visit(const Value& value) {
        count_visits(1 + value.items.size());
        auto whole = arrays_.find(value);
        whole = whole ? std::move(whole) : plain_value(value, arrays_);
        if (whole) {
            add(std::move(*whole));
            return;
        }
        if (const std::string* const earlier = earlier_name_of(value)) {
            add(stored_text("", "the same object as " + *earlier));
            return;
        }
        if (path_.size() == limits::pickle_depth) {
            throw_beyond(file_, limits::pickle_depth, "levels of nesting");
        }
        const std::size_t found_before = found_.size();
        path_.emplace_back(&value, name_);
        if (value.arguments != nullptr) {
            visit_call(value);
        }
        visit_items(value, value.kind == Kind::set);
        path_.pop_back();
        if (found_.size() == found_before) {
            add({.type = "empty", .kind = StoredKind::value});
        }
    }

    StoredTensors finish() { return std::move(found_); }

private:
    /// Null unless the value lies in itself, or is an object that was listed before. A tied weight
    /// is still listed under each of its names.
    const std::string* earlier_name_of(const Value& value) {
        if (const auto around = std::ranges::find(path_, &value, &Entered::first);
            around != path_.end()) {
            return &around->second;
        }
        if (value.state == nullptr || !value.items.empty() || value.text().starts_with("torch._")) {
            return nullptr;
        }
        const auto [known, is_new] = names_of_objects_.try_emplace(&value, name_);
        return is_new ? nullptr : &known->second;
    }

    void visit_call(const Value& call) {
        const std::string_view function = call.text();
        const Value& first = item(call.arguments, 0);
        if (function == "torch._tensor._rebuild_from_type_v2") {
            // Its arguments are a function, the class, that function's arguments and the
            // attributes.
            visit({.kind = Kind::call,
                   .held_text = first.held_text,
                   .arguments = &item(call.arguments, 2)});
            visit_attributes(item(call.arguments, 3));
        } else if (function == "torch._utils._rebuild_parameter_with_state") {
            visit(first);
            visit_attributes(item(call.arguments, 3));
        } else if (only_wraps(function)) {
            visit(first);
        } else if (function == "builtins.set" || function == "builtins.frozenset") {
            visit_items(first, true);
        } else if (function == "collections.OrderedDict" || function == "collections.defaultdict") {
            // Their items are visited as a dict's. Python 2 passed them as a list of pairs.
            for (const Value* const pair : first.items) {
                visit_as(name_of_key(item(pair, 0)), item(pair, 1));
            }
            // A state_dict has one attribute, with its modules' versions, which no other format
            // has.
            if (call.state != nullptr &&
                (call.state->items.size() != 2 || item(call.state, 0).text() != "_metadata")) {
                visit(*call.state);
            }
        } else {
            const bool has_only_items =
                !call.items.empty() && call.arguments->items.empty() && call.state == nullptr;
            if (!has_only_items && !is_plain_data(function)) {
                visit_as("__class__", {.kind = Kind::text, .held_text = call.held_text});
            }
            visit_parts(call);
        }
    }

    /// `attributes` is a dict, or a pair of dicts if the class has slots.
    void visit_attributes(const Value& attributes) {
        for (const Value* const dict :
             {&attributes, &item(&attributes, 0), &item(&attributes, 1)}) {
            if (dict->has_keys && !dict->items.empty()) {
                visit(*dict);
            }
        }
    }

    void visit_parts(const Value& call) {
        if (!call.arguments->items.empty()) {
            visit_as("args", *call.arguments);
        }
        if (call.state != nullptr) {
            visit_as(call.state->has_keys ? "" : "state", *call.state);
        }
    }

    /// The order of a dict or a set is left out, since Python may give another in each process.
    void visit_items(const Value& container, bool is_set) {
        const std::size_t step = container.has_keys ? 2 : 1;
        const bool is_list = !container.has_keys && !is_set;
        std::vector<std::tuple<std::string, Kind, std::size_t>> keys;
        for (std::size_t at = 0; at < container.items.size() && !is_list; at += step) {
            keys.emplace_back(name_of_key(*container.items[at]), container.items[at]->kind, at);
        }
        std::ranges::sort(keys);

        const std::size_t count = container.items.size() / step;
        std::uint64_t digest = 0;
        for (std::size_t number = 0; number < count; ++number) {
            const std::size_t found_before = found_.size();
            if (is_list) {
                visit_as(std::to_string(number), *container.items[number]);
            } else {
                const auto& [key, kind, at] = keys[number];
                visit_as(key, *container.items[at + step - 1]);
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

    std::string name_of_key(const Value& key) {
        const std::optional<std::string> name = key_name(key, arrays_);
        count_visits(1 + (name ? name->size() : limits::tensor_name_bytes) / 8);
        if (!name) {
            add({.type = "a key of over 1 KB", .kind = StoredKind::unread});
        }
        // Skipping these three keys gives a whole model the same names as its state_dict.
        const bool is_skipped = (name == "_modules" || name == "_parameters" || name == "_buffers");
        return is_skipped ? "" : name.value_or("(a large key)");
    }

    void visit_as(const std::string& key, const Value& value) {
        const std::size_t length = name_.size();
        name_.append(name_.empty() || key.empty() ? "" : ".").append(key);
        if (name_.size() > limits::tensor_name_bytes) {
            throw_beyond(file_, limits::tensor_name_bytes, "bytes in a name");
        }
        // An empty `_buffers` and the like have no name of their own to be listed under.
        if (!key.empty() || !value.items.empty() || value.kind != Kind::dict) {
            visit(value);
        }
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
    using Entered = std::pair<const Value*, std::string>;
    std::vector<Entered> path_;
    std::unordered_map<const Value*, std::string> names_of_objects_;
    std::unordered_map<std::string, std::size_t> uses_of_names_;
    std::size_t visits_ = 0;
    StoredTensors found_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

StoredTensors list_contents(const Value& saved, Storages storages, const std::string& file) {
    Walk walk(std::move(storages), file);
    walk.visit(saved);
    return walk.finish();
}

}  // namespace twinrun::pickle
