#pragma once

#include "core/logs/log_table.h"

namespace twinrun {

using Cells = std::vector<std::string>;

/// Splits delimited text into rows of cells, without the spaces and quotes around them.
class CsvRows {
public:
    CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    /// Moves to the next row that has a cell with content. Returns false at the end of the text.
    bool next();

    [[nodiscard]] const Cells& cells() const { return cells_; }
    [[nodiscard]] LineNumber line() const { return line_; }

    /// Whether the text ends in this row without a line end, so that the row may be cut off.
    [[nodiscard]] bool is_unterminated() const { return !has_line_end_; }

private:
    bool parse_row(bool uses_quotes);

    std::string_view rest_;
    char separator_;
    Cells cells_;
    bool has_line_end_ = false;
    LineNumber line_ = 0;
    LineNumber next_line_ = 1;
};

}  // namespace twinrun
