#pragma once

// The columns that say where in its run a row is.

#include <optional>

#include "core/logs/log_table.h"

namespace twinrun {

/// Of the column in which a reader puts step numbers that the format itself gives. No log can spell
/// it, as a name never starts with a space.
constexpr std::string_view given_step_name = " step";

/// Lower for a name that more surely counts steps. Empty for any other name.
std::optional<int> step_name_rank(std::string_view name);

bool is_epoch_name(std::string_view name);

/// Whole, and small enough to compute with.
bool is_step_number(double value);

/// Each is null if the table has no such column.
struct Counters {
    const Column* step = nullptr;
    /// For the rows that `step` lacks, as where training says "iter" and evaluation "step".
    const Column* other_step = nullptr;
    const Column* epoch = nullptr;
    /// As in "epoch 1.25", which says only that the run has moved on.
    const Column* fractional_epoch = nullptr;
    /// What there is one of in each step: the loss, or else the fractions that come most often.
    const Column* anchor = nullptr;
};

Counters find_counters(const LogTable& table);

/// For each value of a counter, whether it numbers a value of the anchor, in any process. The
/// others may count something else, such as the batches of a validation.
std::vector<bool> numbers_anchor(const LogTable& table, const Column& counter,
                                 const Column& anchor);

/// Whether a column has a higher value at one row than at an earlier one. False if it is null.
bool rises_between(const Column* column, Row earlier, Row later);

}  // namespace twinrun
