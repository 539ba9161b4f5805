#pragma once

// Turns a tensor's view into jobs for the fingerprint kernel.

#include <vector>

#include "kernels/device/strided_view.h"
#include "kernels/fingerprint/cuda/fingerprint_jobs.h"

namespace twinrun::kernels::cuda {

struct ViewPiece {
    FingerprintJob job;  ///< Only the fields that locate the elements are set.
    std::array<WalkDimension, StridedView::max_rank> dimensions;
};

/// Nearly always returns one piece. A view is split if its offsets or indices overflow 32 bits, and
/// the ends of a contiguous tensor are split off if they do not fill a vector.
std::vector<ViewPiece> pieces_of(const StridedView& view);

}  // namespace twinrun::kernels::cuda
