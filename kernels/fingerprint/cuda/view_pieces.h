#pragma once

// Puts a tensor's view in the terms of the fingerprint kernel.

#include <vector>

#include "kernels/device/strided_view.h"
#include "kernels/fingerprint/cuda/fingerprint_jobs.h"

namespace twinrun::kernels::cuda {

struct ViewPiece {
    FingerprintJob job;  ///< With all that says where its elements lie.
    std::array<WalkDimension, StridedView::max_rank> dimensions;
};

/// Nearly always one piece. There are more for what 32 bits cannot count, and for the ends of a
/// contiguous tensor that do not fill a vector.
std::vector<ViewPiece> pieces_of(const StridedView& view);

}  // namespace twinrun::kernels::cuda
