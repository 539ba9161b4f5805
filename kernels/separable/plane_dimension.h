#pragma once

#include <cstdint>

namespace twinrun::kernels {

/// A dimension that a separable map leaves alone.
struct PlaneDimension {
    std::int64_t size = 1;
    std::int64_t source_stride = 0;
    std::int64_t cell_stride = 0;
};

}  // namespace twinrun::kernels
