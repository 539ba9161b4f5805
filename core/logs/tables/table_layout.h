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

/// Looks only at the first rows. Returns nothing if the text is not a table of delimited cells.
std::optional<TableLayout> find_table_layout(std::string_view text);

}  // namespace twinrun
