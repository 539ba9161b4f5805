#pragma once

#include "kernels/device/bits.h"

namespace twinrun::kernels {

/// The weight of a sample at a distance of up to 2: Keys's cubic convolution with PyTorch's -0.75.
template <class Real>
Real cubic_weight(Real distance) {
    constexpr Real a = -0.75;
    const Real x = distance < 0 ? -distance : distance;
    return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
}

}  // namespace twinrun::kernels
