#pragma once

#include <cmath>

namespace twinrun {

/// The norm of two vectors taken as one. It goes through long double because the `hypot` for
/// doubles would tie the program to glibc 2.35, and so keep a wheel off RHEL 9.
inline double joint_norm(double a, double b) {
    return static_cast<double>(
        std::hypot(static_cast<long double>(a), static_cast<long double>(b)));
}

}  // namespace twinrun
