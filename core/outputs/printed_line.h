#pragma once

// Takes a line of text apart into its words, its numbers and its circumstances.

#include <vector>

#include "core/outputs/circumstances.h"

namespace twinrun {

struct NumberInLine {
    std::string text;
    double value = 0;
    double last_place = 0;  ///< 0.01 for "3.14".
    bool is_whole = false;
    bool is_training_loss = false;
};

struct PrintedLine {
    /// The line with a mark for each number, and without its circumstances and its padding.
    std::string shape;
    std::vector<NumberInLine> numbers;

    /// Equal for two lines that differ only by circumstance.
    [[nodiscard]] std::string whole() const;
};

PrintedLine read_line(std::string line, const Circumstances& circumstances);

}  // namespace twinrun
