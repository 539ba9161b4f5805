#pragma once

#include <array>
#include <cstdint>

namespace twinrun::kernels::portable {

/// Dimensions that several tensors share, with each tensor's strides in elements. Positions count
/// in row-major order, so the order of a sum over them does not depend on the strides.
template <int Tensors>
struct IndexSpace {
    static constexpr int most_dimensions = 12;
    using Offsets = std::array<std::int64_t, Tensors>;

    int rank = 0;
    std::array<std::int64_t, most_dimensions> sizes{};
    std::array<Offsets, most_dimensions> strides{};

    /// Adds an innermost dimension, merged into the previous one where every tensor allows that.
    /// Returns false if there is no room for it.
    bool add(std::int64_t size, const Offsets& its_strides) {
        if (size == 1) {
            return true;
        }
        bool merges = rank > 0;
        for (int tensor = 0; merges && tensor < Tensors; ++tensor) {
            merges = strides[rank - 1][tensor] == size * its_strides[tensor];
        }
        if (!merges && rank == most_dimensions) {
            return false;
        }
        if (!merges) {
            sizes[rank++] = 1;
        }
        sizes[rank - 1] *= size;
        strides[rank - 1] = its_strides;
        return true;
    }

    [[nodiscard]] std::int64_t count() const {
        std::int64_t product = 1;
        for (int dimension = 0; dimension < rank; ++dimension) {
            product *= sizes[dimension];
        }
        return product;
    }

    [[nodiscard]] std::int64_t offset_of(std::int64_t position, int tensor) const {
        std::int64_t offset = 0;
        for (int dimension = rank - 1; dimension > 0; --dimension) {
            offset += position % sizes[dimension] * strides[dimension][tensor];
            position /= sizes[dimension];
        }
        return offset + position * strides[0][tensor];
    }

    [[nodiscard]] std::int64_t inner_size() const { return rank == 0 ? 1 : sizes[rank - 1]; }
    [[nodiscard]] std::int64_t inner_stride(int tensor) const {
        return rank == 0 ? 0 : strides[rank - 1][tensor];
    }
};

}  // namespace twinrun::kernels::portable
