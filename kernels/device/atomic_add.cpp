#include "kernels/device/atomic_add.h"

#include <atomic>

namespace twinrun::kernels {

template <class T>
void atomic_add_on_host(T& cell, T value) {
    const std::atomic_ref<T> shared(cell);
    T seen = shared.load(std::memory_order_relaxed);
    while (
        !shared.compare_exchange_weak(seen, add_rounded(seen, value), std::memory_order_relaxed)) {
    }
}

template void atomic_add_on_host(Float16&, Float16);
template void atomic_add_on_host(BFloat16&, BFloat16);
template void atomic_add_on_host(float&, float);
template void atomic_add_on_host(double&, double);

}  // namespace twinrun::kernels
