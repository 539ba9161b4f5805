#pragma once

#include "core/analysis/report.h"
#include "core/trace/scalar_series.h"

namespace twinrun {

/// Compares the values of two series, to the precision that both logs have kept.
class ValueComparer {
public:
    ValueComparer(const ScalarSeries& a, const ScalarSeries& b, bool formats_differ);

    [[nodiscard]] bool equal(double a, double b) const;

    /// Returns nothing if the values were rounded for printing, or are whole numbers.
    [[nodiscard]] std::optional<std::uint64_t> ulps(double a, double b) const;

    /// Whether equal values prove equal bits.
    [[nodiscard]] bool is_exact() const;

    [[nodiscard]] Closeness closeness() const;

private:
    [[nodiscard]] bool is_rounded() const;
    [[nodiscard]] bool has_narrow_and(DType other) const;

    Precision a_;
    Precision b_;
    double typical_value_;
    bool formats_differ_;
    bool is_short_;  ///< Both series print like "0.25", which may or may not be rounded.
};

}  // namespace twinrun
