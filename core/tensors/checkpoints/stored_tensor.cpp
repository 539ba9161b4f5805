#include "core/tensors/checkpoints/stored_tensor.h"

#include <algorithm>
#include <cstring>

#include "core/base/checksum.h"
#include "core/base/import_limits.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

/// Doubles the size of unsigned little-endian elements, by appending zeros to each.
std::vector<std::byte> widened(const std::vector<std::byte>& bytes, std::size_t size) {
    std::vector<std::byte> wide(2 * bytes.size());
    for (std::size_t offset = 0; offset < bytes.size(); offset += size) {
        std::memcpy(&wide[2 * offset], &bytes[offset], size);
    }
    return wide;
}

/// Converts to a DType that can hold the values. The result's type is `other` if none can.
Tensor in_known_type(StoredTensor stored) {
    Tensor tensor{DType::other, std::move(stored.shape), std::move(stored.bytes)};
    const auto names = names_of(DType{});
    if (const auto* name = std::ranges::find(names, stored.type); name != names.end()) {
        tensor.dtype = static_cast<DType>(name - names.begin());
    } else if (stored.type == "uint16" || stored.type == "uint32") {
        tensor.dtype = stored.type == "uint16" ? DType::int32 : DType::int64;
        tensor.bytes = widened(tensor.bytes, size_of(tensor.dtype) / 2);
    } else if (stored.type == "uint64") {
        tensor.dtype = DType::int64;
    } else if (stored.type.starts_with("float8")) {
        tensor.dtype = DType::uint8;
    } else if (stored.type == "complex64" || stored.type == "complex128") {
        tensor.dtype = stored.type == "complex64" ? DType::float32 : DType::float64;
        tensor.shape.push_back(2);
    }
    return tensor;
}

}  // namespace

LayerRecord to_layer(StoredTensor stored, BufferId buffer) {
    const Layout layout({stored.type, stored.shape});
    // 0 and 1 stand for an absent tensor and an unread one.
    const auto hash =
        std::max<std::uint64_t>(fold(checksum(layout.text()), checksum(stored.bytes)), 2);
    LayerRecord layer{.key = {LayerName(Symbol(stored.name)), Role::parameter},
                      .operand = {.hash = static_cast<Hash>(hash),
                                  .layout = layout,
                                  .buffer = buffer,
                                  .buffer_is_new = true,
                                  .fills_buffer = true},
                      .dtype = DType::other};
    Tensor tensor = in_known_type(std::move(stored));
    if (byte_count(tensor.dtype, tensor.shape) == tensor.bytes.size()) {
        layer.dtype = tensor.dtype;
        layer.summary = summarise(tensor);
        layer.tensor = std::make_shared<const Tensor>(std::move(tensor));
    }
    return layer;
}

void check_checkpoint_size(std::uint64_t bytes, std::size_t tensors, const std::string& file) {
    if (bytes > limits::checkpoint_bytes || tensors > limits::checkpoint_tensors) {
        throw Error(file + " holds more than the " +
                    std::to_string(limits::checkpoint_bytes / limits::gibibyte) + " GiB or " +
                    std::to_string(limits::checkpoint_tensors) +
                    " tensors that a checkpoint may have: save it in shards and compare those.");
    }
}

}  // namespace twinrun
