#pragma once

// Finds a table's counters: the columns that hold the step and the epoch of each row.

#include <optional>

#include "core/logs/log_table.h"

namespace twinrun {

/// The column for steps that a reader takes from an event file or a progress bar. The leading
/// space keeps it apart from the log's own names, which are trimmed.
constexpr std::string_view reader_step_name = " step";

/// The names that may count steps, from the most reliable to the least.
enum class StepName : std::uint8_t {
    from_reader,
    global_step,
    step,
    iteration,
    doubtful,  ///< Such as "batch", which may also be a size or the index of a sample.
    first_column
};

std::optional<StepName> step_name_of(std::string_view name);

bool is_epoch_name(std::string_view name);

/// Whether the name may be that of a step or an epoch.
bool is_counter_name(std::string_view name);

/// Whether the value is whole, and small enough to compute with exactly.
bool is_step_number(double value);

/// Each is null if the table has no such column.
struct Counters {
    const Column* step = nullptr;
    /// Numbers the rows that `step` does not, as when training logs "iter" and evaluation "step".
    const Column* other_step = nullptr;
    const Column* epoch = nullptr;
    /// A column as in "epoch 1.25". It shows that training goes on when the step starts again.
    const Column* fractional_epoch = nullptr;
    /// The series with one value a step: the loss, or else the longest series of fractions.
    const Column* main_series = nullptr;
};

Counters find_counters(const LogTable& table);

/// Says for each value of a counter whether it is a step of the main series, in any process. The
/// other values may count something else, such as the batches of a validation.
std::vector<bool> counts_main_series(const LogTable& table, const Column& counter,
                                     const Column& main_series);

/// Processes print in any order, so only the values of one show how a counter moves.
Column of_one_process(const LogTable& table, Column counter);

/// Whether a column has a higher value at one row than at an earlier one. False if it is null.
bool rises_between(const Column* column, Row earlier, Row later);

}  // namespace twinrun
