#pragma once

#include <limits>
#include <span>

#include "core/logs/text/printed_number.h"
#include "core/trace/scalar_series.h"

namespace twinrun {

/// Works out from the spelling of a column's numbers how much of them was kept.
class PrecisionTally {
public:
    void add(const PrintedNumber& number);

    /// Of the finite values.
    [[nodiscard]] bool all_whole() const { return all_whole_; }

    /// Whether a number at the very end of a file is shorter than this column's numbers are.
    [[nodiscard]] bool looks_cut(const PrintedNumber& number) const;

    /// Also turns NumPy's short spellings of float32s, such as 0.21374479, into those float32s.
    [[nodiscard]] Precision settle(std::span<double> values) const;

private:
    /// The range of a count, and how many numbers reach its top.
    struct Spread {
        int least = std::numeric_limits<int>::max();
        int most = std::numeric_limits<int>::min();
        std::size_t at_most = 0;

        void add(int count);
    };

    [[nodiscard]] bool is_rounded() const;

    Spread digits_;
    Spread decimals_;
    std::size_t count_ = 0;
    std::size_t changes_ = 0;
    double last_ = 0;
    bool all_whole_ = true;
    bool all_float32_ = true;
    bool any_padded_ = false;
    bool any_exponent_ = false;
};

}  // namespace twinrun
