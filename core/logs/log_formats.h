#pragma once

#include "core/logs/tables/json_layout.h"
#include "core/logs/tables/table_layout.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Reads whatever a program printed: a row for each line that has numbers.
LogTable read_console(std::string_view text, const std::string& file);

/// Reads CSV or TSV.
LogTable read_table(std::string_view text, const TableLayout& layout, const std::string& file);

/// NaN and Infinity are numbers, as Python writes them.
LogTable read_json(std::string text, JsonLayout layout, const std::string& file);

/// Detects the format from the content, and reads it. `file` is the name for error messages.
LogTable read_any_format(std::string bytes, const std::string& file);

/// Returns the one or two runs in a table. Throws if one of them has no series.
std::vector<RunOverview> runs_in(LogTable table, const std::string& shown_name);

}  // namespace twinrun
