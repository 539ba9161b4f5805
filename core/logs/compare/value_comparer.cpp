#include "core/logs/compare/value_comparer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "core/base/text.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

/// How far from a printed value the true one may be.
double half_unit(const Precision& precision, double value) {
    if (precision.rounding == Rounding::decimals) {
        return 0.5 * std::pow(10.0, -precision.count);
    }
    if (precision.rounding == Rounding::digits && value != 0) {
        return 0.5 * std::pow(10.0, std::floor(std::log10(std::abs(value))) + 1 - precision.count);
    }
    return 0;
}

/// Whether the values are exact, and of a floating type no wider than float32.
bool is_narrow(const Precision& precision) {
    return precision.rounding == Rounding::none && precision.dtype != DType::float64 &&
           precision.dtype != DType::int64;
}

double as_float32(double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() ? static_cast<float>(value) : value;
}

bool has_only_short_values(const ScalarSeries& series) {
    const auto first =
        std::span(series.values).first(std::min<std::size_t>(series.values.size(), 100));
    return !series.steps.empty() && std::ranges::all_of(first, [](double value) {
        return format_number(value).size() <= 7;
    });
}

double first_normal(const std::vector<double>& values) {
    const auto found =
        std::ranges::find_if(values, [](double value) { return std::isnormal(value); });
    return found == values.end() ? 1 : *found;
}

}  // namespace

ValueComparer::ValueComparer(const ScalarSeries& a, const ScalarSeries& b, bool formats_differ)
    : a_(a.precision),
      b_(b.precision),
      typical_value_(first_normal(a.values)),
      formats_differ_(formats_differ),
      is_short_(has_only_short_values(a) && has_only_short_values(b)) {}

bool ValueComparer::is_rounded() const {
    return a_.rounding != Rounding::none || b_.rounding != Rounding::none;
}

bool ValueComparer::has_narrow_and(DType other) const {
    return (is_narrow(a_) && b_.dtype == other) || (is_narrow(b_) && a_.dtype == other);
}

bool ValueComparer::equal(double a, double b) const {
    if (std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b)) {
        return true;
    }
    if (!std::isfinite(a) || !std::isfinite(b)) {
        return std::isnan(a) && std::isnan(b);
    }
    if (a == b) {
        return !is_exact() || formats_differ_;  // Not every writer keeps the sign of a zero.
    }
    if (!is_rounded()) {
        // TensorBoard keeps even a count of tokens as a float32.
        const bool may_be_narrowed =
            has_narrow_and(DType::float64) || (formats_differ_ && a_.dtype == DType::int64 &&
                                               (as_float32(a) == a || as_float32(b) == b));
        return may_be_narrowed && as_float32(a) == as_float32(b);
    }
    if (a_.rounding == b_.rounding && a_.count == b_.count) {
        return false;
    }
    // The two are rounded differently. Rounding the finer value again would go wrong if it ends in
    // a 5, so their distance is checked instead.
    const double size = std::max(std::abs(a), std::abs(b));
    const int bits = is_narrow(a_) || is_narrow(b_) ? 24 : 51;
    const double slack = std::ldexp(1.0, std::ilogb(size) - bits);
    return std::abs(a - b) <= std::max(half_unit(a_, a), half_unit(b_, b)) + slack;
}

std::optional<std::uint64_t> ValueComparer::ulps(double a, double b) const {
    if (is_rounded() || is_short_) {
        return std::nullopt;
    }
    if (a_.dtype != b_.dtype && (is_narrow(a_) || is_narrow(b_))) {
        return ulps_between(as_float32(a), as_float32(b), DType::float32);
    }
    return ulps_between(a, b, a_.dtype == DType::int64 ? b_.dtype : a_.dtype);
}

bool ValueComparer::is_exact() const {
    return !is_rounded() && !is_short_ && !has_narrow_and(DType::float64);
}

Closeness ValueComparer::closeness() const {
    if (is_rounded()) {
        const Precision& coarser = half_unit(a_, typical_value_) >= half_unit(b_, typical_value_) &&
                                           a_.rounding != Rounding::none
                                       ? a_
                                       : b_;
        return {coarser.rounding == Rounding::digits ? ComparedTo::digits : ComparedTo::decimals,
                coarser.count};
    }
    if (is_short_) {
        return {ComparedTo::printed_text};
    }
    return {is_exact() ? ComparedTo::all_bits : ComparedTo::float32_bits};
}

}  // namespace twinrun
