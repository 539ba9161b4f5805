#pragma once

#include "core/logs/log_table.h"

namespace twinrun {

/// If a column says which process wrote each row, gives the values of rank 1 the prefix "rank 1/".
void split_by_rank(LogTable& table);

}  // namespace twinrun
