#pragma once

// How an op reads in the table of a step's ops.

#include "core/analysis/step_detail.h"
#include "ui/table_model.h"

namespace twinrun::ui {

QList<TableModel::Column> op_columns();
QVariant op_cell(const StepDetail& detail, std::size_t op, int column, int role);

/// All that a search looks at.
QString searchable_text(const StepDetail& detail, std::size_t op);

}  // namespace twinrun::ui
