#include "core/logs/steps/row_steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/logs/series_name.h"

namespace twinrun {
namespace {

/// Gives each row without a number the last one of its process, as processes print in any order.
/// If its process has none yet, it gets that of the row above.
template <class Number>
void fill_down(std::vector<Number>& numbers, const std::vector<bool>& has_number,
               const LogTable& table) {
    std::vector<std::optional<Number>> last(table.ranks.size());
    for (std::size_t row = 0; row < numbers.size(); ++row) {
        std::optional<Number>& own = last[table.processes[row]];
        if (has_number[row]) {
            own = numbers[row];
        } else if (row > 0) {
            numbers[row] = own.value_or(numbers[row - 1]);
        }
    }
}

/// Returns the epoch that was logged last before each value of a column, or -1 if none was.
std::vector<double> epochs_of(const Column& column, const Column& epoch, const LogTable& table) {
    std::vector<double> epochs(table.lines.size(), -1);
    std::vector<bool> has_epoch(epochs.size());
    for (std::size_t index = 0; index < epoch.rows.size(); ++index) {
        if (is_step_number(epoch.values[index])) {
            epochs[epoch.rows[index]] = epoch.values[index];
            has_epoch[epoch.rows[index]] = true;
        }
    }
    fill_down(epochs, has_epoch, table);
    return collect(column.rows, [&](Row row) { return epochs[row]; });
}

/// A new epoch starts where the counter goes back though the fractional epoch goes on.
std::vector<double> epochs_by_fraction(const Column& step, const std::vector<bool>& is_main_step,
                                       const Column& fraction) {
    std::vector<double> epochs;
    std::size_t last = std::ranges::find(is_main_step, true) - is_main_step.begin();
    double current = 0;
    for (std::size_t index = 0; index < is_main_step.size(); ++index) {
        if (is_main_step[index] && step.values[index] < step.values[last] &&
            rises_between(&fraction, step.rows[last], step.rows[index])) {
            ++current;
        }
        last = is_main_step[index] ? index : last;
        epochs.push_back(current);
    }
    return epochs;
}

/// If the counter starts again in each epoch, adds the earlier epochs' steps to it. Returns a note
/// for the report, which is empty if nothing was changed.
std::string continue_across_epochs(std::vector<double>& steps,
                                   const std::vector<bool>& is_main_step,
                                   const std::vector<double>& epochs, double length) {
    std::size_t turns = 0;
    std::size_t restarts = 0;
    double lowest = 1;
    double highest = 0;  // The very last number is left out, as it may come from a summary line.
    std::optional<std::size_t> last;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (!is_main_step[index] || !is_step_number(steps[index])) {
            continue;
        }
        if (last && epochs[index] > epochs[*last]) {
            ++turns;
            restarts += steps[index] < steps[*last] ? 1 : 0;
        }
        lowest = std::min(lowest, steps[index]);
        highest = std::max(highest, last ? steps[*last] : 0);
        last = index;
    }
    if (restarts == 0 || 2 * restarts < turns) {
        return "";
    }
    length = std::max(length, highest + 1 - lowest);
    // If each epoch's number is printed at its end, the first steps come before any epoch number.
    const auto named = std::ranges::find_if(epochs, [](double epoch) { return epoch >= 0; });
    const double first = named != epochs.end() && *named == 0 ? 0 : 1;
    const double base = epochs.front() < 0 ? first - 1 : first;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (!is_main_step[index] && steps[index] >= lowest + length) {
            steps[index] = NAN;
        }
        steps[index] += epochs[index] < 0 ? 0 : (epochs[index] - base) * length;
    }
    return "The counter starts again in each epoch, so each earlier epoch adds " +
           format_number(length) + " to the step.";
}

/// If a counter goes back between two steps of the main series, it counts something else there.
/// Those values become NaN, so that their rows belong to the step above them.
void drop_other_counts(std::vector<double>& steps, const std::vector<bool>& is_main_step) {
    bool dropped_any = false;
    auto begin = std::ranges::find(is_main_step, true);
    while ((begin = std::find(begin, is_main_step.end(), false)) != is_main_step.end()) {
        const auto end = std::find(begin, is_main_step.end(), true);
        const auto first = steps.begin() + (begin - is_main_step.begin());
        const auto last = first + (end - begin);
        const double reached = *(first - 1);
        const auto back = std::find_if(first, last, [&](double step) { return step < reached; });
        // They are steps after all in a restart, or in a file that lists one series after another.
        const bool are_steps =
            last != steps.end() ? *last < reached : !dropped_any && 2 * steps.back() > reached;
        if (!are_steps && back != last) {
            std::fill(back, last, NAN);
            dropped_any = true;
        }
        begin = end;
    }
}

/// If the counter falls before the first step of the main series, the numbers up to there become
/// NaN. They come from settings or sentences, unless some series recurs with them.
void drop_preamble_counts(std::vector<double>& steps, const std::vector<bool>& is_main_step,
                          const LogTable& table, const Column& counter) {
    auto first = std::ranges::find(is_main_step, true) - is_main_step.begin();
    while (first > 0 && steps[first - 1] <= steps[first]) {
        --first;
    }
    if (std::ranges::none_of(table.columns, [&](const Column& column) {
            return !column.tally.all_whole() && column.varies() &&
                   column.rows[1] < counter.rows[first] &&
                   rises_between(&counter, column.rows[0], column.rows[1]);
        })) {
        std::fill_n(steps.begin(), first, NAN);
    }
}

/// Returns the step column's values as steps of the whole run, with NaN for those that are not.
std::vector<double> steps_of(const LogTable& table, const Counters& counters, std::string& note) {
    const Column& step = *counters.step;
    std::vector<double> steps = step.values;
    if (step.name == reader_step_name) {
        return steps;
    }
    const std::vector<bool> is_main_step = counts_main_series(table, step, *counters.main_series);
    if (counters.epoch != nullptr || counters.fractional_epoch != nullptr) {
        const std::vector<double> epochs =
            counters.epoch != nullptr
                ? epochs_of(step, *counters.epoch, table)
                : epochs_by_fraction(step, is_main_step, *counters.fractional_epoch);
        note = continue_across_epochs(steps, is_main_step, epochs, table.epoch_length);
    }
    drop_other_counts(steps, is_main_step);
    if (table.format == LogFormat::console) {
        drop_preamble_counts(steps, is_main_step, table, step);
    }
    return steps;
}

void set_numbers(const std::vector<Row>& rows, const std::vector<double>& numbers,
                 RowSteps& result) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (const Row row = rows[index];
            is_step_number(numbers[index]) && !result.has_number[row]) {
            result.steps[row] = static_cast<StepIndex>(numbers[index]);
            result.has_number[row] = true;
            result.first_numbered =
                result.numbered++ == 0 ? row : std::min(result.first_numbered, row);
            result.last_numbered = std::max(result.last_numbered, row);
        }
    }
}

bool has_one_value_an_epoch(const LogTable& table, const Column& main_series, const Column& epoch) {
    const std::vector<double> epochs = epochs_of(main_series, epoch, table);
    std::size_t repeats = 0;
    for (std::size_t index = 1; index < epochs.size(); ++index) {
        const bool is_new_row = main_series.rows[index] != main_series.rows[index - 1];
        repeats += is_new_row && epochs[index] == epochs[index - 1] ? 1 : 0;
    }
    return 4 * repeats < epochs.size();  // A restart repeats a few.
}

/// Each process has a main series of its own, and counts its own rows.
void count_rows(const LogTable& table, const Column& main_series, RowSteps& result) {
    for (const Column& column : table.columns) {
        if (without_rank(column.name) == without_rank(main_series.name)) {
            std::vector<Row> rows = column.rows;
            rows.erase(std::ranges::unique(rows).begin(), rows.end());
            std::vector<double> numbers(rows.size());
            std::iota(numbers.begin(), numbers.end(), 0);
            set_numbers(rows, numbers, result);
        }
    }
}

}  // namespace

RowSteps number_rows(const LogTable& table, const Counters& counters) {
    RowSteps result{.steps = std::vector<StepIndex>(table.lines.size()),
                    .has_number = std::vector<bool>(table.lines.size())};
    if (counters.step != nullptr) {
        result.source = counters.step;
        set_numbers(counters.step->rows, steps_of(table, counters, result.note), result);
        if (result.note.empty() && counters.other_step != nullptr) {
            set_numbers(counters.other_step->rows, counters.other_step->values, result);
        }
        if (result.note.empty() && counters.step->name == "column 1") {
            result.note = "The first column rises evenly and was taken as the step.";
        }
    } else if (counters.epoch != nullptr &&
               has_one_value_an_epoch(table, *counters.main_series, *counters.epoch)) {
        result.source = counters.epoch;
        result.note = "There are no step numbers, so each epoch counts as one step.";
        set_numbers(counters.epoch->rows, counters.epoch->values, result);
    } else {
        result.note = "There are no step numbers, so steps were counted from 0.";
        count_rows(table, *counters.main_series, result);
    }
    fill_down(result.steps, result.has_number, table);
    return result;
}

}  // namespace twinrun
