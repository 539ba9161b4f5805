#pragma once

#include <vector>

#include "core/logs/log_table.h"

namespace twinrun {

/// Splits delimited text into rows of cells, without the spaces and quotes around them.
class CsvRows {
public:
    CsvRows(std::string_view text, char separator) : text_(text), separator_(separator) {}

    /// Passes over rows whose cells are all empty. False at the end of the text.
    bool next();

    [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
    [[nodiscard]] LineNumber line() const { return line_; }

    /// Whether the text ends in this row, perhaps in the middle of it.
    [[nodiscard]] bool is_unterminated() const { return index_ > text_.size(); }

private:
    std::string_view take_cell();
    [[nodiscard]] std::size_t closing_quote(std::size_t open) const;

    std::string_view text_;
    char separator_;
    std::size_t index_ = 0;
    std::vector<std::string_view> cells_;
    LineNumber line_ = 0;
    LineNumber next_line_ = 1;
};

}  // namespace twinrun
