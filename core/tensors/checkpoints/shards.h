#pragma once

// Hugging Face cuts large checkpoints into files such as "model-00002-of-00005.safetensors", and
// lists which tensor is in which in "model.safetensors.index.json".

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace twinrun {

/// Whether the file is named like an index, and has a "weight_map".
bool is_shard_index(const std::filesystem::path& path);

/// For each file that the index names, the tensors that it should hold. Throws if one is missing.
std::map<std::filesystem::path, std::vector<std::string>> read_shard_index(
    const std::filesystem::path& index);

/// The file of that name beside the index. Throws if it is missing, or lies elsewhere.
std::filesystem::path shard_named_by(const std::filesystem::path& index,
                                     const std::filesystem::path& name);

/// Turns the path of a shard or an index into that of the unsharded file, such as
/// "model.safetensors". Any other path stays as it is.
std::filesystem::path unsharded(const std::filesystem::path& path);

/// Throws if the name says that the file is a shard, and another one is missing.
void require_other_shards(const std::filesystem::path& path);

}  // namespace twinrun
