#pragma once

#include <array>
#include <cstdint>

#include "kernels/device/elements.h"

namespace twinrun::kernels {

/// A tensor's memory. Its logical index counts elements in row-major order, whatever the strides.
struct StridedView {
    static constexpr int max_rank = 8;

    const void* data = nullptr;
    ElementType type = ElementType::float32;
    int rank = 0;
    std::array<std::int64_t, max_rank> sizes{};
    std::array<std::int64_t, max_rank> strides{};  ///< In elements.

    /// Adds an innermost dimension, merged into the previous one where memory allows.
    void add_dimension(std::int64_t size, std::int64_t stride);

    [[nodiscard]] std::int64_t count() const;

    [[nodiscard]] bool is_contiguous() const { return rank == 0 || (rank == 1 && strides[0] == 1); }

    [[nodiscard]] std::int64_t offset_of(std::int64_t index) const {
        std::int64_t offset = 0;
        for (int dimension = rank - 1; dimension > 0; --dimension) {
            offset += index % sizes[dimension] * strides[dimension];
            index /= sizes[dimension];
        }
        return offset + index * strides[0];
    }
};

StridedView contiguous_view(const void* data, ElementType type, std::int64_t count);

}  // namespace twinrun::kernels
