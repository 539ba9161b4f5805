#pragma once

#include <cstdint>

namespace twinrun::kernels::cuda {

/// The kernel that calls a functor with each number below `count`.
template <class Functor>
struct WorkItems {
    static constexpr int most_threads = 512;

    std::int64_t count;
    Functor functor;
};

}  // namespace twinrun::kernels::cuda
