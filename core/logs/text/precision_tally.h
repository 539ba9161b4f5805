#pragma once

#include <limits>
#include <span>

#include "core/logs/text/printed_number.h"
#include "core/trace/scalar_series.h"

namespace twinrun {

/// Works out how a column's numbers were rounded, from the way in which they are printed.
class PrecisionTally {
public:
    void add(const PrintedNumber& number);

    /// Whether every finite value is a whole number.
    [[nodiscard]] bool all_whole() const { return all_whole_; }

    /// Whether a number at the very end of a file is shorter than this column's numbers are.
    [[nodiscard]] bool looks_cut(const PrintedNumber& number) const;

    /// If the values are NumPy's short spellings of float32s, such as 0.21374479, this also
    /// replaces them with those float32s.
    [[nodiscard]] Precision infer_precision(std::span<double> values) const;

private:
    /// The fewest and the most digits seen, and how many numbers had the most.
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
