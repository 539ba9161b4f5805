#pragma once

// Corrections to the columns of a log that can be made only once all of it is read.

#include "core/logs/log_table.h"

namespace twinrun {

/// If a column says which process wrote each row, gives the values of rank 1 the prefix "rank 1/".
void split_by_rank(LogTable& table);

/// Marks the columns that come from progress bars as redrawn. A value of the same name on an
/// ordinary line becomes "loss#printed", so that neither replaces the other.
void separate_bar_values(LogTable& table, const std::vector<Row>& bar_rows);

/// Removes the "rank N/" prefix if only one process logged, as the other run may have another N.
void drop_single_rank_prefix(LogTable& table);

}  // namespace twinrun
