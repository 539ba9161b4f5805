#pragma once

// The columns and cells of the table of a step's ops.

#include "core/analysis/step_detail.h"
#include "ui/table.h"

namespace twinrun::ui {

QString meaning_of(OpMark mark);

QList<Table::Column> op_columns();
QVariant op_cell(const StepDetail& detail, std::size_t op, int column, int role);

QVariant event_cell(const StepDetail& detail, std::size_t event, int column, int role);

/// What happened, where, and with which values in each run.
QString describe_event(const StepDetail& detail, std::size_t event);

/// The text that a search is matched against: mark, op, module, source and phase.
QString searchable_text(const StepDetail& detail, std::size_t op);

}  // namespace twinrun::ui
