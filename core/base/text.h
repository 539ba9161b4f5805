#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twinrun {

std::string join(const std::vector<std::string>& parts, std::string_view separator);

std::vector<std::string> split(std::string_view text, char separator);

/// Changes only ASCII letters, whatever the locale.
std::string lower_case(std::string text);

/// "1 step", "2 steps".
std::string counted(std::int64_t count, const std::string& noun);

/// Replaces control characters, so that text from a file cannot steer a terminal.
std::string printable(std::string_view text);

/// Joins the words, quoted so that a shell would split them in the same way.
std::string quote_command(const std::vector<std::string>& command);

/// Returns nothing unless the whole text is one number. It ignores the locale.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && stop == text.data() + text.size() ? std::optional(number)
                                                                     : std::nullopt;
}

/// The shortest text that parse_number turns back into the same value.
std::string format_number(double value);

/// Puts "layer2" before "layer10".
inline bool naturally_before(const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
}

}  // namespace twinrun
