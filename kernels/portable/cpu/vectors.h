#pragma once

// The compiler's vector types, and the two things that it has no operator for.

#include <cmath>
#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace twinrun::kernels::portable {

template <class T, int Bytes>
struct VectorOf {
    using Type [[gnu::vector_size(Bytes)]] = T;
};

template <class T, int Bytes>
using Vector = VectorOf<T, Bytes>::Type;

/// sums += factor * terms, rounded once.
template <class V, class T>
void add_products(V& sums, T factor, const V& terms) {
    for (unsigned lane = 0; lane < sizeof(V) / sizeof(T); ++lane) {
        sums[lane] = std::fma(factor, terms[lane], sums[lane]);
    }
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics): the loop above says the same for other CPUs.
[[gnu::target("avx512f")]] inline void add_products(Vector<float, 64>& sums, float factor,
                                                    const Vector<float, 64>& terms) {
    sums = _mm512_fmadd_ps(_mm512_set1_ps(factor), terms, sums);
}

[[gnu::target("avx512f")]] inline void add_products(Vector<double, 64>& sums, double factor,
                                                    const Vector<double, 64>& terms) {
    sums = _mm512_fmadd_pd(_mm512_set1_pd(factor), terms, sums);
}

[[gnu::target("fma")]] inline void add_products(Vector<float, 32>& sums, float factor,
                                                const Vector<float, 32>& terms) {
    sums = _mm256_fmadd_ps(_mm256_set1_ps(factor), terms, sums);
}

[[gnu::target("fma")]] inline void add_products(Vector<double, 32>& sums, double factor,
                                                const Vector<double, 32>& terms) {
    sums = _mm256_fmadd_pd(_mm256_set1_pd(factor), terms, sums);
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace twinrun::kernels::portable
