#pragma once

// The compiler's vector types, and the fused multiply-add that it has no operator for.
//
// These are the compiler's own vector types and not a SIMD library's, because the same arithmetic
// must compile under NVRTC, and on GPU machines that have only CMake and PyTorch.

#include <cmath>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/device/elements.h"

namespace twinrun::kernels::portable {

template <class T, int Bytes>
struct VectorOf {
    using Type [[gnu::vector_size(Bytes)]] = T;
};

template <class T, int Bytes>
using Vector = VectorOf<T, Bytes>::Type;

/// sums += a * b, rounded once. `a` is a vector or a number, which `a - V{}` copies to every lane.
template <class V, class Factor>
void add_products(V& sums, const Factor& a, const V& b) {
    const V factors = a - V{};
    for (unsigned lane = 0; lane < sizeof(V) / sizeof(b[0]); ++lane) {
        sums[lane] = std::fma(factors[lane], b[lane], sums[lane]);
    }
}

#ifdef __x86_64__
// The compiler does not reliably turn the loop above into one instruction.
// NOLINTBEGIN(portability-simd-intrinsics)
template <class Factor>
[[gnu::target("avx512f")]] void add_products(Vector<float, 64>& sums, const Factor& a,
                                             const Vector<float, 64>& b) {
    sums = _mm512_fmadd_ps(a - Vector<float, 64>{}, b, sums);
}

template <class Factor>
[[gnu::target("avx512f")]] void add_products(Vector<double, 64>& sums, const Factor& a,
                                             const Vector<double, 64>& b) {
    sums = _mm512_fmadd_pd(a - Vector<double, 64>{}, b, sums);
}

template <class Factor>
[[gnu::target("fma")]] void add_products(Vector<float, 32>& sums, const Factor& a,
                                         const Vector<float, 32>& b) {
    sums = _mm256_fmadd_ps(a - Vector<float, 32>{}, b, sums);
}

template <class Factor>
[[gnu::target("fma")]] void add_products(Vector<double, 32>& sums, const Factor& a,
                                         const Vector<double, 32>& b) {
    sums = _mm256_fmadd_pd(a - Vector<double, 32>{}, b, sums);
}

template <class Factor>
[[gnu::target("fma")]] void add_products(Vector<float, 16>& sums, const Factor& a,
                                         const Vector<float, 16>& b) {
    sums = _mm_fmadd_ps(a - Vector<float, 16>{}, b, sums);
}

template <class Factor>
[[gnu::target("fma")]] void add_products(Vector<double, 16>& sums, const Factor& a,
                                         const Vector<double, 16>& b) {
    sums = _mm_fmadd_pd(a - Vector<double, 16>{}, b, sums);
}
// NOLINTEND(portability-simd-intrinsics)
#endif

/// As `narrow`, it gives every NaN the same bits.
template <class T, class V>
void store_results(T* cells, const V& sums) {
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    const V results = sums == sums ? sums : narrow<T>(NAN);
    std::memcpy(cells, &results, sizeof(V));
}

}  // namespace twinrun::kernels::portable
