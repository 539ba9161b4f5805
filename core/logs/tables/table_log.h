#pragma once

#include "core/logs/tables/table_layout.h"

namespace twinrun {

/// Reads CSV or TSV.
LogTable read_table(std::string_view text, const TableLayout& layout, const std::string& file);

}  // namespace twinrun
