#pragma once

#include <functional>
#include <span>

#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// Fills the span with the next bytes, or throws.
using ReadBytes = std::function<void(std::span<std::byte>)>;

/// Reads an array whose header and values take `size` bytes. The tensor's name is left empty.
/// `source` is the name for error messages.
StoredTensor read_npy(const ReadBytes& read, std::uint64_t size, const std::string& source);

}  // namespace twinrun
