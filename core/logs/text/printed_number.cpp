#include "core/logs/text/printed_number.h"

#include <charconv>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/base/words.h"

namespace twinrun {
namespace {

/// Longer runs of digits are hashes or data, and would overflow the counts.
constexpr std::size_t longest_number = 400;

std::size_t scan_non_finite(std::string_view text, double& value) {
    const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
    const auto length = static_cast<std::size_t>(end - text.data());
    const char next = character_at(text, length);
    return is_letter(next) || is_digit(next) ? 0 : length;
}

/// Returns where the exponent ends, which is `begin` if there is none.
std::size_t scan_exponent(std::string_view text, std::size_t begin, int& exponent) {
    if ((character_at(text, begin) | 0x20) != 'e') {
        return begin;
    }
    const char sign = character_at(text, begin + 1);
    const std::size_t first = begin + (sign == '-' || sign == '+' ? 2 : 1);
    const std::size_t end = skip_digits(text, first);
    if (end == first || end - first > 3) {
        return begin;
    }
    exponent = parse_number<int>(text.substr(first, end - first)).value_or(0);
    exponent = sign == '-' ? -exponent : exponent;
    return end;
}

/// Reads a number that has no sign. Returns its length, or 0.
std::size_t scan_finite(std::string_view text, PrintedNumber& number) {
    const std::size_t point = skip_digits(text, 0);
    const bool has_point = character_at(text, point) == '.';
    const std::size_t mantissa_end = has_point ? skip_digits(text, point + 1) : point;
    const std::size_t decimals = has_point ? mantissa_end - point - 1 : 0;
    if (point + decimals == 0 || mantissa_end > longest_number) {
        return 0;
    }
    int exponent = 0;
    const std::size_t end = scan_exponent(text, mantissa_end, exponent);
    std::size_t first = 0;
    while (first < mantissa_end && (text[first] == '0' || text[first] == '.')) {
        ++first;
    }
    number.digits = static_cast<int>(mantissa_end - first) - (has_point && first < point ? 1 : 0);
    number.decimals = static_cast<int>(decimals) - exponent;
    number.has_exponent = end != mantissa_end;
    number.is_integer = decimals == 0 && !number.has_exponent;
    number.is_padded = decimals > 1 && text[mantissa_end - 1] == '0';
    text = text.substr(0, end);
    if (std::uint64_t whole = 0; end == point && end < 16) {  // Integers parse faster.
        std::from_chars(text.data(), text.data() + text.size(), whole);
        number.value = static_cast<double>(whole);
        return end;
    }
    const auto result = std::from_chars(text.data(), text.data() + text.size(), number.value);
    return result.ec == std::errc() ? end : 0;
}

}  // namespace

std::size_t scan_number(std::string_view text, PrintedNumber& number) {
    const bool negative = text.starts_with('-');
    const std::size_t sign = negative || text.starts_with('+') ? 1 : 0;
    text.remove_prefix(sign);
    number = {};
    const char first = character_at(text, 0);
    std::size_t length = 0;
    if (is_digit(first) || first == '.') {
        length = scan_finite(text, number);
    } else if ((first | 0x20) == 'n' || (first | 0x20) == 'i') {
        length = scan_non_finite(text, number.value);
    }
    number.value = negative ? -number.value : number.value;
    return length == 0 ? 0 : sign + length;
}

std::optional<PrintedNumber> as_number(std::string_view text) {
    PrintedNumber number;
    return !text.empty() && scan_number(text, number) == text.size() ? std::optional(number)
                                                                     : std::nullopt;
}

bool is_unit(std::string_view word) {
    if (const std::size_t slash = word.find('/'); slash != std::string_view::npos) {
        return is_one_of(word.substr(slash + 1), {"s", "sec", "second", "min"}) ||
               is_one_of(word.substr(0, slash), {"s", "ms", "us", "sec"});
    }
    return is_one_of(word,
                     {"s",       "ms",    "us",  "µs",   "ns", "sec", "secs", "seconds", "mins",
                      "minutes", "hours", "day", "days", "KB", "kB",  "MB",   "GB",      "KiB",
                      "MiB",     "GiB",   "Mb",  "Gb",   "mb", "gb",  "fps",  "FPS"});
}

}  // namespace twinrun
