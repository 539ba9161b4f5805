#pragma once

#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// A tensor as a checkpoint holds it, but row-major and little-endian.
struct StoredTensor {
    std::string name;
    std::string type;  ///< As PyTorch names it, such as "float32" or "complex64".
    std::vector<std::int64_t> shape;
    std::vector<std::byte> bytes;
};

/// A type that DType lacks keeps its name in the layout and the hash. Its values are stored in a
/// type that holds all of their bits, if there is one.
LayerRecord to_layer(StoredTensor stored, BufferId buffer);

/// Throws if a checkpoint of that size is beyond the limits.
void check_checkpoint_size(std::uint64_t bytes, std::size_t tensors, const std::string& file);

}  // namespace twinrun
