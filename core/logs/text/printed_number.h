#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace twinrun {

/// A number, and what its spelling says about how it was rounded.
struct PrintedNumber {
    double value = 0;
    int digits = 0;           ///< Significant digits, trailing zeros included.
    int decimals = 0;         ///< The place of the last digit: 4 for "0.1230" and for "1.2e-3".
    bool is_integer = false;  ///< Spelled with nothing but digits.
    bool is_padded = false;   ///< Ends in a zero that only a fixed format prints.
    bool has_exponent = false;

    /// For a value that was never printed, because it was stored in binary or computed.
    static PrintedNumber exact(auto value) {
        return {.value = static_cast<double>(value), .digits = 17};
    }
};

/// Reads the number that the text starts with, "nan" and "inf" too. Returns its length, or 0.
std::size_t scan_number(std::string_view text, PrintedNumber& number);

/// Returns nothing unless the whole text is one number.
std::optional<PrintedNumber> as_number(std::string_view text);

/// Whether the word is a unit of time, memory or speed, such as "ms", "GiB" or "it/s".
bool is_unit(std::string_view word);

}  // namespace twinrun
