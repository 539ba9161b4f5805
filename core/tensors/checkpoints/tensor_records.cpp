#include "core/tensors/checkpoints/tensor_records.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/checksum.h"
#include "core/tensors/elements.h"
#include "kernels/fingerprint/fingerprint_vectors.h"

namespace twinrun {
namespace {

/// Small enough to stay in a core's cache while it is checked, hashed and sketched.
constexpr std::size_t chunk_size = std::size_t{256} << 10;

/// Doubles the size of unsigned little-endian elements, by appending zeros to each.
std::vector<std::byte> widened(const std::vector<std::byte>& bytes, std::size_t size) {
    std::vector<std::byte> wide(2 * bytes.size());
    for (std::size_t offset = 0; offset < bytes.size(); offset += size) {
        std::memcpy(&wide[2 * offset], &bytes[offset], size);
    }
    return wide;
}

/// Converts some or all of the values to a DType that can hold them, which is `other` if none can.
Tensor in_known_type(const StoredTensor& stored, std::vector<std::byte> bytes) {
    Tensor tensor{DType::other, stored.shape, std::move(bytes)};
    const auto names = names_of(DType{});
    if (const auto* name = std::ranges::find(names, stored.type); name != names.end()) {
        tensor.dtype = static_cast<DType>(name - names.begin());
    } else if (stored.type == "uint16" || stored.type == "uint32") {
        tensor.dtype = stored.type == "uint16" ? DType::int32 : DType::int64;
        tensor.bytes = widened(tensor.bytes, size_of(tensor.dtype) / 2);
    } else if (stored.type == "uint64") {
        tensor.dtype = DType::int64;
    } else if (stored.type.starts_with("float8") || stored.type == "text" ||
               stored.type == "bytes" || stored.type == "file") {
        tensor.dtype = DType::uint8;
    } else if (stored.type == "complex64" || stored.type == "complex128") {
        tensor.dtype = stored.type == "complex64" ? DType::float32 : DType::float64;
        tensor.shape.push_back(2);
    }
    return tensor;
}

/// Hashes bytes of any type as 32-bit words, which is fastest. `before` bytes came before them.
std::uint64_t hash_of(std::span<const std::byte> bytes, std::uint64_t before) {
    const kernels::Run words{bytes.data(), kernels::ElementType::int32, std::ssize(bytes) / 4,
                             static_cast<std::int64_t>(before / 4)};
    const std::span rest = bytes.last(bytes.size() % 4);
    return hash_rows({words}, kernels::Hashed::bits, kernels::best_instruction_set()).hash +
           (rest.empty() ? 0 : checksum(rest));
}

}  // namespace

LayerRecord to_layer(const StoredTensor& stored, BufferId buffer,
                     const std::function<void(std::size_t)>& on_read) {
    const bool is_unread = stored.kind >= StoredKind::skipped;
    const Layout layout({stored.type, is_unread ? std::nullopt : std::optional(stored.shape)});
    LayerRecord layer{.key = {LayerName(Symbol(stored.name)),
                              stored.kind == StoredKind::tensor ? Role::parameter : Role::buffer},
                      .operand = {.hash = Hash::unread,
                                  .layout = layout,
                                  .buffer = buffer,
                                  .buffer_is_new = true,
                                  .fills_buffer = true},
                      .dtype = DType::other};
    if (is_unread) {
        return layer;
    }
    kernels::Fingerprint whole;
    std::uint64_t bytes = 0;
    std::int64_t elements = 0;
    stored.values.read(chunk_size, [&](std::vector<std::byte>& chunk) {
        on_read(chunk.size());
        whole.hash += hash_of(chunk, bytes);
        bytes += chunk.size();
        Tensor part = in_known_type(stored, std::move(chunk));
        layer.dtype = part.dtype;
        if (part.dtype != DType::other) {
            const kernels::Run run{part.bytes.data(), element_type_of(part.dtype),
                                   element_count(part), elements};
            whole += sketch_run(run, kernels::best_instruction_set());
            elements += run.count;
        }
        chunk = std::move(part.bytes);  // Its memory serves the next chunk.
    });
    layer.summary = {std::sqrt(std::min(whole.sum_of_squares, std::numeric_limits<double>::max())),
                     whole.nan_count, whole.infinity_count, whole.sketch};
    const std::uint64_t hash = fold(checksum(layout.text()), whole.hash);
    // The lowest numbers have meanings of their own.
    layer.operand.hash = static_cast<Hash>(std::max<std::uint64_t>(hash, 3));
    return layer;
}

std::shared_ptr<const Tensor> read_in_full(const StoredTensor& stored) {
    std::vector<std::byte> bytes;
    bytes.reserve(stored.values.size());
    stored.values.read(chunk_size, [&](const std::vector<std::byte>& chunk) {
        bytes.insert(bytes.end(), chunk.begin(), chunk.end());
    });
    Tensor tensor = in_known_type(stored, std::move(bytes));
    return byte_count(tensor.dtype, tensor.shape) == tensor.bytes.size()
               ? std::make_shared<const Tensor>(std::move(tensor))
               : nullptr;
}

}  // namespace twinrun
