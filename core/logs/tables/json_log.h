#pragma once

#include "core/logs/log_table.h"
#include "core/logs/tables/json_layout.h"

namespace twinrun {

/// Reads JSON Lines, a trainer_state.json, a list of records or numbers, or a list for each series.
/// NaN and Infinity are numbers, as Python writes them.
LogTable read_json(std::string text, JsonLayout layout, const std::string& file);

}  // namespace twinrun
