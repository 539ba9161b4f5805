#pragma once

// Unlike <cctype>, these do not depend on the locale.

#include <algorithm>
#include <string_view>

namespace twinrun {

constexpr bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/// The underscore and all bytes outside ASCII count as letters, as they can be part of a name.
constexpr bool is_letter(char character) {
    const auto byte = static_cast<unsigned char>(character);
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || byte >= 0x80;
}

constexpr bool is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

/// Returns NUL beyond the end, so that a scanner can look ahead.
constexpr char character_at(std::string_view text, std::size_t index) {
    return index < text.size() ? text[index] : '\0';
}

constexpr std::size_t skip_digits(std::string_view text, std::size_t index) {
    while (is_digit(character_at(text, index))) {
        ++index;
    }
    return index;
}

constexpr std::size_t skip_spaces(std::string_view text, std::size_t index) {
    while (is_space(character_at(text, index))) {
        ++index;
    }
    return index;
}

constexpr std::string_view trimmed(std::string_view text) {
    text.remove_prefix(skip_spaces(text, 0));
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

constexpr bool has_digit(std::string_view text) {
    return std::ranges::any_of(text, is_digit);
}

constexpr bool has_text(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

}  // namespace twinrun
