#include "core/tensors/checkpoints/checkpoint_file.h"

#include <algorithm>
#include <array>

#include "core/base/characters.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/npy_file.h"
#include "core/tensors/checkpoints/safetensors_file.h"
#include "core/tensors/checkpoints/torch_file.h"

namespace twinrun {
namespace {

enum class Container : std::uint8_t { none, npy, zip, safetensors, pickle };

Container container_of(const std::filesystem::path& path) {
    const std::string start = first_bytes(path, 16);
    if (start.starts_with(npy_magic)) {
        return Container::npy;
    }
    if (starts_like_safetensors(start)) {
        return Container::safetensors;
    }
    if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) {
        return Container::zip;
    }
    // An event file may start with the same two bytes as a pickle, but its third byte is 0.
    const char protocol = character_at(start, 1);
    const bool is_pickle =
        start.starts_with('\x80') && protocol >= 2 && protocol <= 5 && character_at(start, 2) != 0;
    return is_pickle ? Container::pickle : Container::none;
}

bool is_lfs_pointer(const std::filesystem::path& path) {
    return first_bytes(path, 64).starts_with("version https://git-lfs");
}

StoredTensors list_container(const std::filesystem::path& path) {
    switch (container_of(path)) {
        case Container::npy:
            return {list_npy(bytes_of_file(path), path)};
        case Container::safetensors:
            return list_safetensors(path);
        case Container::zip: {
            const std::vector<ZipMember> members = zip_members(path);
            auto saved = list_torch_archive(members, path);
            return saved ? std::move(*saved) : list_npz(members, path);
        }
        case Container::pickle:
            return list_pickle_file(path);
        case Container::none:
            break;
    }
    if (is_lfs_pointer(path)) {
        throw Error(path.string() +
                    " is only a Git LFS pointer: fetch the file with `git lfs pull`.");
    }
    throw Error(path.string() +
                " does not start like a file of torch.save, safetensors or NumPy: copy or save it "
                "again.");
}

}  // namespace

bool is_named_like_checkpoint(const std::filesystem::path& path) {
    constexpr std::array extensions{".safetensors", ".npy", ".npz", ".pt", ".pth", ".ckpt"};
    return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

bool is_checkpoint_file(const std::filesystem::path& path) {
    std::error_code ignored;
    return container_of(path) != Container::none ||
           (is_regular_file(path, ignored) && is_named_like_checkpoint(path)) ||
           (path.extension() == ".bin" && is_lfs_pointer(path));
}

StoredTensors list_checkpoint_file(const std::filesystem::path& path) {
    const std::uint64_t size = bytes_of_file(path).size;
    StoredTensors tensors = list_container(path);
    check_expansion(tensors, size, path);
    for (StoredTensor& tensor : tensors) {
        if (tensor.name.empty()) {
            tensor.name = tensor.kind == StoredKind::tensor ? "array" : saved_object_name;
        }
    }
    return tensors;
}

}  // namespace twinrun
