#include "core/tensors/tensor_difference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tensors/elements.h"

namespace twinrun {
namespace {

std::int64_t product(std::span<const std::int64_t> sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

void count_finite(TensorDifference& difference, const Tensor& a, const Tensor& b,
                  std::int64_t index) {
    for (const DifferenceKind kind : all_values<DifferenceKind>()) {
        const double value = difference_at(a, b, index, kind);
        double& least = difference.least[static_cast<std::size_t>(kind)];
        double& largest = difference.largest[static_cast<std::size_t>(kind)];
        if (value > 0 && std::isfinite(value)) {
            least = least == 0 ? value : std::min(least, value);
            largest = std::max(largest, value);
        }
        if (kind == DifferenceKind::ulps) {
            const std::size_t bin = value < 1 ? 0 : std::ilogb(value) + 1;
            difference.ulp_histogram.resize(std::max(difference.ulp_histogram.size(), bin + 1));
            ++difference.ulp_histogram[bin];
        }
    }
}

}  // namespace

double difference_at(const Tensor& a, const Tensor& b, std::int64_t index, DifferenceKind kind) {
    const double in_a = value_at(a, index);
    const double in_b = value_at(b, index);
    double absolute = gap(in_a, in_b);
    if (a.dtype == DType::int64) {  // Exact even where a double is not.
        const bool a_is_less = static_cast<std::int64_t>(bits_at(a, index)) <
                               static_cast<std::int64_t>(bits_at(b, index));
        absolute = static_cast<double>(a_is_less ? bits_at(b, index) - bits_at(a, index)
                                                 : bits_at(a, index) - bits_at(b, index));
    }
    if (kind == DifferenceKind::absolute || absolute == 0 || !std::isfinite(absolute)) {
        return absolute;
    }
    if (kind == DifferenceKind::relative) {
        return absolute / std::max(std::abs(in_a), std::abs(in_b));
    }
    const auto ulps = ulps_between(in_a, in_b, a.dtype);
    return ulps ? static_cast<double>(*ulps) : absolute;
}

TensorDifference compare_tensors(const Tensor& a, const Tensor& b) {
    TensorDifference difference;
    double worst = -1;
    const std::int64_t count = element_count(a);
    for (std::int64_t index = 0; index < count; ++index) {
        if (bits_at(a, index) == bits_at(b, index)) {
            continue;
        }
        ++difference.differing;
        if (std::isfinite(value_at(a, index)) && std::isfinite(value_at(b, index))) {
            count_finite(difference, a, b, index);
        } else {
            ++difference.non_finite;
        }
        if (const double apart = difference_at(a, b, index, DifferenceKind::absolute);
            apart > worst) {
            worst = apart;
            difference.worst = index;
        }
    }
    return difference;
}

PlaneLayout::PlaneLayout(std::span<const std::int64_t> shape) {
    constexpr std::int64_t largest_kernel = 49;
    constexpr std::int64_t longest_unwrapped = 16;
    const auto dimension = [](std::size_t axis) { return "dim " + std::to_string(axis); };
    const std::int64_t count = product(shape);
    if (count == 0 || std::ranges::count(shape, 1) + 1 >= std::ssize(shape)) {
        const auto side = static_cast<std::int64_t>(std::ceil(std::sqrt(count)));
        columns = std::max({std::int64_t{1}, std::min(count, longest_unwrapped), side});
        rows = std::max<std::int64_t>(1, (count + columns - 1) / columns);
        row_title = "index ÷ " + std::to_string(columns);
        column_title = "index mod " + std::to_string(columns);
        return;
    }
    // A convolution's 3 × 3 weights would make thousands of planes with nothing to see in each.
    const bool folds = shape.size() > 2 && product(shape.last(2)) <= largest_kernel;
    std::size_t row_axis = folds ? 0 : shape.size() - 2;
    while (folds && shape[row_axis] == 1 && row_axis + 2 < shape.size()) {
        ++row_axis;
    }
    leading.assign(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(row_axis));
    rows = shape[row_axis];
    columns = product(shape.subspan(row_axis + 1));
    row_title = dimension(row_axis);
    column_title = dimension(row_axis + 1) +
                   (row_axis + 2 < shape.size() ? "–" + std::to_string(shape.size() - 1) : "");
}

std::vector<std::int64_t> coordinates_of(std::int64_t index, std::span<const std::int64_t> shape) {
    std::vector<std::int64_t> coordinates(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const std::int64_t size = std::max<std::int64_t>(shape[axis], 1);
        coordinates[axis] = index % size;
        index /= size;
    }
    return coordinates;
}

}  // namespace twinrun
