#include "core/tensors/checkpoints/read_checkpoint.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/containers.h"
#include "core/tensors/checkpoints/npy_file.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

enum class Container : std::uint8_t { none, npy, zip, safetensors, pickle };

/// The array of every .npy file gets this name, so that any two such files can be compared.
constexpr std::string_view lone_array_name = "array";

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

std::string python_string(const std::string& text) {
    return (std::ostringstream() << std::quoted(text)).str();
}

[[noreturn]] void refuse_pickle(const std::filesystem::path& path) {
    const auto converted = std::filesystem::path(path).replace_extension(".safetensors");
    throw Error(path.string() +
                " is a pickle, which can run code and is never loaded, so convert it in Python: "
                "import torch, safetensors.torch; c = torch.load(" +
                python_string(path.string()) +
                ", map_location=\"cpu\", weights_only=True); c = next((c[k] for k in "
                "(\"state_dict\", \"model_state_dict\", \"model\") if k in c), c) if isinstance(c, "
                "dict) else {\"array\": c}; safetensors.torch.save_file({k: v.contiguous().clone() "
                "for k, v in c.items() if torch.is_tensor(v)}, " +
                python_string(converted.string()) + ")");
}

StoredTensor read_lone_array(const InputFile& file) {
    std::uint64_t offset = 0;
    const auto read = [&](std::span<std::byte> bytes) {
        file.read(offset, bytes);
        offset += bytes.size();
    };
    StoredTensor tensor = read_npy(read, file.size(), file.name());
    tensor.name = lone_array_name;
    return tensor;
}

std::vector<StoredTensor> read_tensors(const std::filesystem::path& path) {
    const InputFile file(path);
    std::vector<StoredTensor> tensors;
    switch (container_of(path)) {
        case Container::npy:
            tensors.push_back(read_lone_array(file));
            return tensors;
        case Container::safetensors:
            return read_safetensors(file);
        case Container::zip:
            if (auto arrays = read_npz(file)) {
                return std::move(*arrays);
            }
            refuse_pickle(path);
        case Container::pickle:
            refuse_pickle(path);
        case Container::none:
            break;
    }
    if (first_bytes(path, 64).starts_with("version https://git-lfs")) {
        throw Error(file.name() +
                    " is only a Git LFS pointer: fetch the file with `git lfs pull`.");
    }
    throw Error(file.name() +
                " does not start like a safetensors, npy or npz file: copy or save it again.");
}

}  // namespace

bool is_checkpoint(const std::filesystem::path& path) {
    // The extension counts too, so that a damaged checkpoint is not reported as an empty log.
    std::error_code ignored;
    return container_of(path) != Container::none ||
           (std::filesystem::is_regular_file(path, ignored) &&
            is_one_of(lower_case(path.extension().string()),
                      {".safetensors", ".npy", ".npz", ".pt", ".pth", ".ckpt"}));
}

Step read_checkpoint(const std::filesystem::path& path) {
    std::vector<StoredTensor> tensors = read_tensors(path);
    if (tensors.empty()) {
        throw Error(path.string() + " holds no tensors: save the model's state_dict in it.");
    }
    std::ranges::sort(tensors, naturally_before, &StoredTensor::name);
    if (const auto twice = std::ranges::adjacent_find(tensors, {}, &StoredTensor::name);
        twice != tensors.end()) {
        throw Error(path.string() + " holds two tensors named " + printable(twice->name) +
                    ": save it again with a name for each.");
    }
    Step step;
    for (StoredTensor& tensor : tensors) {
        const auto buffer = static_cast<BufferId>(step.layers.size() + 1);
        step.layers.push_back(to_layer(std::move(tensor), buffer));
    }
    return step;
}

}  // namespace twinrun
