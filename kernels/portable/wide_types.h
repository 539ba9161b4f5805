#pragma once

#include "kernels/device/launch.h"

namespace twinrun::kernels::portable {

/// Calls `visitor` with a float or a double, the only types that the portable kernels compute in.
template <class Visitor>
void visit_wide(ElementType type, const Visitor& visitor) {
    if (type == ElementType::float32) {
        visitor(float{});
    } else if (type == ElementType::float64) {
        visitor(double{});
    } else {
        throw std::invalid_argument("This kernel computes in float32 or float64.");
    }
}

}  // namespace twinrun::kernels::portable
