#pragma once

#include <functional>
#include <span>

#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// Fills the span with the next bytes, or throws.
using ReadBytes = std::function<void(std::span<std::byte>)>;

/// Reads an array of `size` bytes with its header, and leaves its name empty. `source` is what
/// errors call it.
StoredTensor read_npy(const ReadBytes& read, std::uint64_t size, const std::string& source);

}  // namespace twinrun
