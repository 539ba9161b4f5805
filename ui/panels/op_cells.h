#pragma once

// The columns and cells of the table of a step's ops.

#include "core/analysis/step_detail.h"
#include "ui/table.h"

namespace twinrun::ui {

QList<Table::Column> op_columns();
QVariant op_cell(const StepDetail& detail, std::size_t op, int column, int role);

/// The text that a search is matched against: mark, op, module, source and phase.
QString searchable_text(const StepDetail& detail, std::size_t op);

}  // namespace twinrun::ui
