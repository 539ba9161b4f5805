#include "core/tensors/checkpoints/checkpoint.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/checkpoint_file.h"
#include "core/tensors/checkpoints/shards.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// All that is neither a folder nor hidden, at any depth. Links to folders are not followed.
std::set<fs::path> entries_of(const fs::path& folder) {
    std::set<fs::path> entries;
    std::error_code error;
    std::size_t count = 0;
    for (fs::recursive_directory_iterator entry(
             folder, fs::directory_options::skip_permission_denied, error);
         !error && entry != fs::end(entry); entry.increment(error)) {
        if (++count > limits::folder_entries) {
            throw Error(folder.string() + " holds more than " +
                        std::to_string(limits::folder_entries) +
                        " files: name the folder of one run, or of one checkpoint.");
        }
        const std::string name = entry->path().filename();
        if (name.starts_with('.') || has_text(name, "tfevents")) {
            entry.disable_recursion_pending();
        } else if (entry->is_symlink() || !entry->is_directory() ||
                   access(entry->path().c_str(), R_OK | X_OK) != 0) {
            entries.insert(entry->path());
        }
    }
    if (error) {
        throw cannot("list", folder, describe_errno(error.value()));
    }
    return entries;
}

void append(StoredTensors& all, StoredTensors more, const std::string& prefix,
            const fs::path& whole) {
    for (StoredTensor& tensor : more) {
        const bool is_whole_file = tensor.name == saved_object_name && !prefix.empty();
        tensor.name = is_whole_file ? prefix.substr(0, prefix.size() - 1) : prefix + tensor.name;
        all.push_back(std::move(tensor));
    }
    check_tensor_count(all.size(), whole);
}

/// `unlisted` loses the index and its shards.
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

/// A file of data may begin like a checkpoint by chance, and is then compared as any other file.
std::optional<StoredTensors> try_listing(const fs::path& file) {
    try {
        return is_checkpoint_file(file) ? std::optional(list_checkpoint_file(file)) : std::nullopt;
    } catch (const Error&) {
        if (is_named_like_checkpoint(file) || unsharded(file).stem() == "pytorch_model") {
            throw;
        }
        return std::nullopt;
    }
}

StoredTensor as_bytes(const fs::path& file, const std::string& name) {
    if (std::error_code ignored; !is_regular_file(file, ignored)) {
        return {.name = name, .type = "link, device or closed folder", .kind = StoredKind::unread};
    }
    const ByteSource bytes = bytes_of_file(file);
    return {
        name, "file", {static_cast<std::int64_t>(bytes.size)}, ValueView(bytes), StoredKind::file};
}

StoredTensors list_folder(const fs::path& folder) {
    const std::set<fs::path> entries = entries_of(folder);
    std::set<fs::path> unlisted = entries;
    // By the path that each would have as one file.
    std::map<fs::path, StoredTensors> checkpoints;
    for (const fs::path& file : entries) {
        if (is_shard_index(file)) {
            append(checkpoints[unsharded(file)], list_shards(file, unlisted), "", folder);
        }
    }
    StoredTensors all;
    const std::map<fs::path, StoredTensors> indexed = std::exchange(checkpoints, {});
    for (const fs::path& file : unlisted) {
        auto tensors = try_listing(file);
        if (!tensors) {
            append(all, {as_bytes(file, file.lexically_relative(folder))}, "", folder);
        } else if (indexed.contains(unsharded(file))) {
            // It is left over from an earlier save, and its index no longer names it.
            append(all, std::move(*tensors), file.lexically_relative(folder).string() + "/",
                   folder);
        } else {
            require_other_shards(file);
            append(checkpoints[unsharded(file)], std::move(*tensors), "", folder);
        }
    }
    checkpoints.insert(indexed.begin(), indexed.end());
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
    return std::ranges::any_of(entries_of(path), [](const fs::path& file) {
        return is_named_like_checkpoint(file) || is_shard_index(file) ||
               file.extension() == ".distcp" || try_listing(file);
    });
}

StoredTensors list_checkpoint(const fs::path& path) {
    StoredTensors tensors = list_unsorted(path);
    if (std::ranges::all_of(tensors,
                            [](const StoredTensor& tensor) { return tensor.type == "empty"; })) {
        throw Error(path.string() + " holds no tensors: save the model's state_dict in it.");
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
