#pragma once

#include "core/logs/log_table.h"
#include "core/logs/tables/cell_number.h"

namespace twinrun {

struct TableLayout {
    char separator = ',';
    std::size_t width = 0;
    LineNumber header_line = 0;  ///< 0 if the columns have no names.
    DecimalMark mark = DecimalMark::unknown;
};

/// By the first rows. Empty if the text is no table of delimited cells.
std::optional<TableLayout> find_table_layout(std::string_view text);

}  // namespace twinrun
