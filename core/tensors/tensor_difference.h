#pragma once

// How two tensors of one type and shape differ, element by element.

#include <span>

#include "core/trace/step.h"

namespace twinrun {

TWINRUN_ENUM(DifferenceKind, absolute, relative, ulps);

/// Returns infinity if only one element is finite. A difference of 0 does not mean equal bits, as
/// 0.0 and -0.0 show. For integers, a ULP is 1.
double difference_at(const Tensor& a, const Tensor& b, std::int64_t index, DifferenceKind kind);

struct TensorDifference {
    std::int64_t differing = 0;   ///< Elements that differ in any bit.
    std::int64_t non_finite = 0;  ///< Those of them with a NaN or an infinity in either run.
    std::int64_t worst = 0;       ///< The index of the element that differs most, absolutely.
    /// The range of the finite differences above zero, for each DifferenceKind.
    std::array<double, 3> least{};
    std::array<double, 3> largest{};
    /// Bin 0 counts those that are 0 ULP apart, and bin k those from 2^(k-1) to 2^k - 1.
    std::vector<std::int64_t> ulp_histogram;
};

inline bool are_alike(const Tensor& a, const Tensor& b) {
    return a.dtype == b.dtype && a.shape == b.shape;
}

TensorDifference compare_tensors(const Tensor& a, const Tensor& b);

/// Shows a tensor as a stack of images: in row-major order, planes of rows × columns.
struct PlaneLayout {
    explicit PlaneLayout(std::span<const std::int64_t> shape);

    std::vector<std::int64_t> leading;  ///< The sizes of the dimensions that choose a plane.
    std::int64_t rows = 1;
    std::int64_t columns = 1;  ///< A wrapped vector may not fill its last row.
    std::string row_title;
    std::string column_title;

    [[nodiscard]] std::int64_t plane_size() const { return rows * columns; }
};

/// The coordinates of a row-major index.
std::vector<std::int64_t> coordinates_of(std::int64_t index, std::span<const std::int64_t> shape);

}  // namespace twinrun
