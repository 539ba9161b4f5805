#pragma once

// What shows about the columns of console text only once all of it is read.

#include "core/logs/log_table.h"

namespace twinrun {

/// Marks the columns of bars as redrawn. A printed value of the same name becomes "loss#printed",
/// so that neither replaces the other.
void separate_bars(LogTable& table, const std::vector<Row>& bar_rows);

/// One process needs no prefix, and its twin may have run on another GPU.
void drop_only_rank(LogTable& table);

}  // namespace twinrun
