#pragma once

// Splits a name into words, so that "grad_norm", "gradNorm" and "Grad Norm" match the same rule.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/characters.h"

namespace twinrun {

using Words = std::vector<std::string>;
using Choices = std::initializer_list<std::string_view>;

/// In lower case: "Train/gradNorm" has "train", "grad" and "norm".
inline Words words_of(std::string_view name) {
    Words words;
    bool in_word = false;
    bool after_lower = false;
    for (const char character : name) {
        const bool upper = character >= 'A' && character <= 'Z';
        const bool lower = character >= 'a' && character <= 'z';
        const bool belongs = upper || lower || (character >= '0' && character <= '9') ||
                             static_cast<unsigned char>(character) >= 0x80;
        if (belongs && (!in_word || (upper && after_lower))) {
            words.emplace_back();
        }
        if (belongs) {
            words.back() += upper ? static_cast<char>(character - 'A' + 'a') : character;
        }
        in_word = belongs;
        after_lower = lower;
    }
    return words;
}

inline bool is_one_of(std::string_view word, Choices choices) {
    return std::ranges::find(choices, word) != choices.end();
}

inline bool starts_with_one_of(std::string_view text, Choices starts) {
    return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

inline bool contains_one_of(std::string_view text, Choices parts) {
    return std::ranges::any_of(parts, [&](auto part) { return has_text(text, part); });
}

inline bool has_one_of(const Words& words, Choices choices) {
    return std::ranges::any_of(words,
                               [&](const std::string& word) { return is_one_of(word, choices); });
}

/// Whether the words of the phrase come one after the other.
inline bool has_phrase(const Words& words, Choices phrase) {
    return !std::ranges::search(words, phrase).empty();
}

}  // namespace twinrun
