#pragma once

// Reads a checkpoint's values, and turns them into the records that the analysis compares.

#include "core/tensors/checkpoints/stored_tensor.h"
#include "core/trace/step.h"

namespace twinrun {

/// Has the hash and the summary, but not the values. A tensor is a parameter, and all else a
/// buffer. `on_read` is told the size of each chunk, and may throw to stop the work.
LayerRecord to_layer(
    const StoredTensor& stored, BufferId buffer,
    const std::function<void(std::size_t)>& on_read = [](std::size_t) {});

/// A type that DType lacks is converted to one that keeps all of its bits. Null if there is none.
std::shared_ptr<const Tensor> read_in_full(const StoredTensor& stored);

}  // namespace twinrun
