#include "core/tensors/checkpoints/checkpoint.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/base/folder_walk.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/checkpoint_file.h"
#include "core/tensors/checkpoints/distributed_checkpoint.h"
#include "core/tensors/checkpoints/shards.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const fs::path& path) {
    return path.filename().string().starts_with('.');
}

/// Whether a linked folder holds checkpoints. A link to one of its own parents never counts, since
/// following it would not end.
bool leads_to_checkpoints(const fs::path& link) {
    std::error_code ignored;
    const std::string target = canonical(link, ignored) / "";
    const std::string here = canonical(link.parent_path(), ignored) / "";
    return !here.starts_with(target) &&
           std::any_of(fs::directory_iterator(link, ignored), {}, [](const fs::path& entry) {
               return is_named_like_checkpoint(entry) ||
                      entry.filename().string().starts_with("checkpoint");
           });
}

bool is_entered(const fs::directory_entry& folder) {
    return !is_hidden(folder) && access(folder.path().c_str(), R_OK | X_OK) == 0 &&
           (!folder.is_symlink() || leads_to_checkpoints(folder));
}

/// Lists a folder at any depth, except TensorBoard's files, whose names differ in every run. A
/// subfolder is itself listed only if it is skipped: if it is hidden, unreadable, or a link to a
/// folder without checkpoints, such as a data set.
std::set<fs::path> entries_of(const fs::path& folder) {
    std::set<fs::path> entries;
    const auto add_or_enter = [&](const fs::directory_entry& entry) {
        std::error_code ignored;
        const bool is_folder = entry.is_directory(ignored);
        if (is_folder && is_entered(entry)) {
            return true;
        }
        if (is_folder || !has_text(entry.path().filename().string(), ".tfevents")) {
            entries.insert(entry.path());
        }
        return false;
    };
    walk_folder(folder, fs::directory_options::follow_directory_symlink,
                "name the folder of one run, or of one checkpoint.", add_or_enter);
    return entries;
}

void append(StoredTensors& all, StoredTensors more, const std::string& prefix,
            const fs::path& whole) {
    for (StoredTensor& tensor : more) {
        const bool is_whole_file = tensor.name == saved_object_name && !prefix.empty();
        tensor.name = is_whole_file ? prefix.substr(0, prefix.size() - 1) : prefix + tensor.name;
        all.push_back(std::move(tensor));
    }
    check_tensor_count(all.size(), whole, limits::checkpoint_pieces);
}

/// Removes the index and its shards from `unlisted`.
StoredTensors list_shards(const fs::path& index, std::set<fs::path>& unlisted) {
    StoredTensors all;
    unlisted.erase(index);
    for (const auto& [shard, names] : read_shard_index(index)) {
        StoredTensors tensors = list_checkpoint_file(shard);
        std::set<std::string> missing(names.begin(), names.end());
        for (const StoredTensor& tensor : tensors) {
            missing.erase(tensor.name);
        }
        if (!missing.empty()) {
            throw Error(shard.string() + " lacks " + printable(*missing.begin()) +
                        ", which its index puts there: copy or save the checkpoint again.");
        }
        append(all, std::move(tensors), "", index);
        unlisted.erase(shard);
    }
    return all;
}

/// Empty for a file that is to be compared by its bytes. That is also safe for one that is damaged
/// or beyond a limit, or that begins like a checkpoint by chance. `why_not` then gets the error.
std::optional<StoredTensors> try_listing(const fs::path& file, std::string& why_not) {
    try {
        return !is_hidden(file) && is_checkpoint_file(file)
                   ? std::optional(list_checkpoint_file(file))
                   : std::nullopt;
    } catch (const Error& error) {
        why_not = error.what();
        return std::nullopt;
    }
}

StoredTensors as_bytes(const fs::path& file, const std::string& name,
                       const std::string& why_not_listed) {
    if (std::error_code ignored; is_hidden(file) || !is_regular_file(file, ignored)) {
        return {{.name = name,
                 .type = is_hidden(file) ? "hidden" : "a link, a device or a closed folder",
                 .kind = StoredKind::skipped}};
    }
    StoredTensors entries{stored_bytes(name, "file", bytes_of_file(file), StoredKind::file)};
    if (!why_not_listed.empty()) {
        entries.push_back({.name = "Each tensor of " + name,
                           .type = why_not_listed,
                           .kind = StoredKind::skipped});
    }
    return entries;
}

/// The weights of other frameworks are compared by their bytes.
bool holds_weights(const fs::path& file) {
    constexpr std::array other_formats{".distcp", ".gguf", ".keras", ".msgpack", ".onnx"};
    std::string ignored;
    return is_named_like_checkpoint(file) || is_shard_index(file) ||
           std::ranges::count(other_formats, file.extension()) > 0 || try_listing(file, ignored);
}

StoredTensors list_folder(const fs::path& folder) {
    const std::set<fs::path> entries = entries_of(folder);
    std::set<fs::path> unlisted = entries;
    // Keyed by the path that each checkpoint would have if it were not sharded.
    std::map<fs::path, StoredTensors> checkpoints;
    for (const fs::path& file : entries) {
        if (is_shard_index(file)) {
            append(checkpoints[unsharded(file)], list_shards(file, unlisted), "", folder);
        } else if (is_distributed_metadata(file)) {
            // Listed as a model's weights, so that its tensors' names get no file name in front.
            append(checkpoints[file.parent_path() / "model.distcp"],
                   list_distributed(file, unlisted), "", folder);
        }
    }
    StoredTensors all;
    std::map<fs::path, StoredTensors> indexed = std::exchange(checkpoints, {});
    for (const fs::path& file : unlisted) {
        std::string why_not;
        auto tensors = try_listing(file, why_not);
        if (!tensors) {
            append(all, as_bytes(file, file.lexically_relative(folder), why_not), "", folder);
        } else if (indexed.contains(unsharded(file))) {
            // It is left over from an earlier save, and its index no longer names it.
            append(all, std::move(*tensors), file.lexically_relative(folder).string() + "/",
                   folder);
        } else {
            require_other_shards(file);
            append(checkpoints[unsharded(file)], std::move(*tensors), "", folder);
        }
    }
    checkpoints.merge(indexed);
    std::set<fs::path> folders_with_weights;
    for (auto& [file, tensors] : checkpoints) {
        const fs::path name = file.lexically_relative(folder);
        const bool are_weights = (name.stem() == "model" || name.stem() == "pytorch_model") &&
                                 folders_with_weights.insert(name.parent_path()).second;
        append(all, std::move(tensors), (are_weights ? name.parent_path() : name) / "", folder);
    }
    return all;
}

StoredTensors list_unsorted(const fs::path& path) {
    if (std::error_code ignored; is_directory(path, ignored)) {
        return list_folder(path);
    }
    std::set<fs::path> no_other_files;
    return is_shard_index(path) ? list_shards(path, no_other_files) : list_checkpoint_file(path);
}

}  // namespace

bool is_checkpoint(const fs::path& path) {
    if (std::error_code ignored; !is_directory(path, ignored)) {
        return is_checkpoint_file(path) || is_shard_index(path);
    }
    return std::ranges::any_of(entries_of(path), holds_weights);
}

StoredTensors list_checkpoint(const fs::path& path) {
    StoredTensors tensors = list_unsorted(path);
    if (std::ranges::all_of(tensors,
                            [](const StoredTensor& tensor) { return tensor.type == "empty"; })) {
        throw Error(path.string() + " holds no tensors: save the model's state_dict in it.");
    }
    // Each shard may have metadata under the same names.
    std::map<std::string, int> uses;
    for (StoredTensor& tensor : tensors) {
        if (const int use = has_text(tensor.name, "__metadata__.") ? ++uses[tensor.name] : 1;
            use > 1) {
            tensor.name += " (" + std::to_string(use) + ")";
        }
    }
    std::ranges::sort(tensors, naturally_before, &StoredTensor::name);
    if (const auto twice = std::ranges::adjacent_find(tensors, {}, &StoredTensor::name);
        twice != tensors.end()) {
        throw Error(path.string() + " holds two tensors named " + printable(twice->name) +
                    ": save it again with a name for each.");
    }
    std::ranges::stable_sort(tensors, {}, &StoredTensor::kind);
    return tensors;
}

}  // namespace twinrun
