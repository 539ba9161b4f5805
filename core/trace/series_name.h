#pragma once

// What the name of a logged series says, whichever way a program spells it.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace twinrun {

using Words = std::vector<std::string>;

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

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
    return std::ranges::find(choices, word) != choices.end();
}

inline bool has_one_of(const Words& words, std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(words,
                               [&](const std::string& word) { return is_one_of(word, choices); });
}

inline bool names_training(const Words& words) {
    return has_one_of(words, {"train", "training", "trn", "tr"});
}

inline bool names_evaluation(const Words& words) {
    return has_one_of(words, {"val", "valid", "validation", "validate", "validating", "eval",
                              "evaluation", "evaluate", "evaluating", "test", "testing", "dev"});
}

inline bool names_loss(const Words& words) {
    // Mixed precision logs a loss scale, and a sum of losses their weights.
    if (words.empty() || is_one_of(words.back(), {"scale", "scaler", "weight", "time"})) {
        return false;
    }
    const bool is_cost = has_one_of(words, {"cost"}) && !has_one_of(words, {"time", "data"});
    return is_cost || has_one_of(words, {"nll", "objective"}) ||
           std::ranges::any_of(words, [](const std::string& word) {
               return word.starts_with("loss") || word.ends_with("loss");
           });
}

}  // namespace twinrun
