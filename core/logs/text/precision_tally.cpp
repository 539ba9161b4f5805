#include "core/logs/text/precision_tally.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace twinrun {
namespace {

/// Python's repr prints a typical unrounded double with at least this many digits.
constexpr int full_digits = 16;

bool is_float32(double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() &&
           static_cast<float>(value) == value;
}

bool is_shortest_float32(double value) {
    if (std::abs(value) > std::numeric_limits<float>::max()) {
        return std::isinf(value);
    }
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.begin(), text.end(), static_cast<float>(value)).ptr;
    double read = 0;
    std::from_chars(text.data(), end, read);
    return read == value || std::isnan(value);
}

}  // namespace

void PrecisionTally::Spread::add(int count) {
    least = std::min(least, count);
    if (count > most) {
        most = count;
        at_most = 0;
    }
    at_most += count == most ? 1 : 0;
}

void PrecisionTally::add(const PrintedNumber& number) {
    if (!std::isfinite(number.value)) {
        return;
    }
    digits_.add(number.digits);
    decimals_.add(number.decimals);
    changes_ += count_ > 0 && number.value != last_ ? 1 : 0;
    ++count_;
    last_ = number.value;
    all_whole_ =
        all_whole_ && std::abs(number.value) < 0x1p62 && std::trunc(number.value) == number.value;
    all_float32_ = all_float32_ && is_float32(number.value);
    any_padded_ |= number.is_padded;
    any_exponent_ |= number.has_exponent;
}

bool PrecisionTally::looks_cut(const PrintedNumber& number) const {
    if (count_ < 3 || all_whole_ || !std::isfinite(number.value)) {
        return false;
    }
    if (digits_.most >= full_digits) {
        return all_float32_ ? !is_float32(number.value) : number.digits + 3 < digits_.least;
    }
    // A few numbers may be equally long by chance. A fixed format shows in padding or in many
    // numbers.
    const bool is_fixed = decimals_.least == decimals_.most && (any_padded_ || count_ >= 40);
    return is_fixed && number.decimals < decimals_.least && !number.has_exponent;
}

bool PrecisionTally::is_rounded() const {
    if (digits_.most >= full_digits) {
        return any_padded_ && !all_float32_ && digits_.least <= full_digits &&
               decimals_.least == decimals_.most;
    }
    if (any_padded_) {
        return true;
    }
    if (all_whole_ || (all_float32_ && (changes_ >= 3 || digits_.most >= 10))) {
        return false;
    }
    // A short value that rarely changes, such as a learning rate of 0.001, is taken to be exact.
    return digits_.most > 3 || changes_ >= 3;
}

Precision PrecisionTally::infer_precision(std::span<double> values) const {
    Precision precision;
    if (all_whole_ && count_ > 0) {
        precision.dtype = DType::int64;
    } else if (all_float32_) {
        precision.dtype = DType::float32;
    }
    if (count_ == 0 || !is_rounded()) {
        return precision;
    }
    if (!any_padded_ && digits_.most >= 8 && digits_.most <= 9 &&
        (decimals_.least != decimals_.most || count_ >= 20) &&
        std::ranges::all_of(values, is_shortest_float32)) {
        for (double& value : values) {
            value = static_cast<float>(value);
        }
        return {DType::float32};
    }
    const bool by_digits =
        digits_.at_most == decimals_.at_most ? any_exponent_ : digits_.at_most > decimals_.at_most;
    if ((by_digits && digits_.most > 0) || decimals_.most < 0) {
        return {precision.dtype, Rounding::digits, digits_.most};
    }
    return {precision.dtype, Rounding::decimals, decimals_.most};
}

}  // namespace twinrun
