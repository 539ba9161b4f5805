#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace twinrun {

/// A number, and what its spelling says about how it was rounded.
struct PrintedNumber {
    double value = 0;
    int digits = 0;           ///< From the first that is not 0 to the last that is printed.
    int decimals = 0;         ///< The place of the last digit: 4 for "0.1230" and for "1.2e-3".
    bool is_integer = false;  ///< Spelled with nothing but digits.
    bool is_padded = false;   ///< Ends in a zero that only a fixed format prints.
    bool has_exponent = false;

    /// A value that was stored in binary, or computed.
    static PrintedNumber exact(double value) { return {.value = value, .digits = 17}; }
};

/// Reads the number that the text starts with, "nan" and "inf" too. Returns its length, or 0.
std::size_t scan_number(std::string_view text, PrintedNumber& number);

/// The number that the whole text spells.
std::optional<PrintedNumber> as_number(std::string_view text);

/// A unit of time, memory or speed, such as "ms", "GiB" or "it/s".
bool is_unit(std::string_view word);

}  // namespace twinrun
