#pragma once

// Corrections to the columns of a log that can be made only once all of it is read.

#include "core/logs/log_table.h"

namespace twinrun {

/// If several processes log a name, gives the values of rank 1 the prefix "rank 1/", and so on. A
/// name that only one logs gets no prefix, as another rank may log it in the other run.
/// If the rows have no process yet, a column such as "rank" may give them one.
void separate_processes(LogTable& table);

/// Marks the columns that come from progress bars as redrawn. A value of the same name on an
/// ordinary line becomes "loss#printed", so that neither replaces the other.
void separate_bar_values(LogTable& table, const std::vector<Row>& bar_rows);

}  // namespace twinrun
