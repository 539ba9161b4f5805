#include "core/logs/steps/row_steps.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

/// For each value of a column, the epoch that was named last. -1 before the first.
std::vector<double> epochs_of(const Column& column, const Column& epoch) {
    std::vector<double> epochs;
    epochs.reserve(column.rows.size());
    std::size_t next = 0;
    double current = -1;
    for (const Row row : column.rows) {
        for (; next < epoch.rows.size() && epoch.rows[next] <= row; ++next) {
            current = is_step_number(epoch.values[next]) ? epoch.values[next] : current;
        }
        epochs.push_back(current);
    }
    return epochs;
}

/// A new epoch starts where the counter goes back though the fractional epoch goes on.
std::vector<double> epochs_by_fraction(const Column& step, const std::vector<bool>& is_own,
                                       const Column& fraction) {
    std::vector<double> epochs;
    std::optional<std::size_t> last;
    double current = 0;
    for (std::size_t index = 0; index < is_own.size(); ++index) {
        if (is_own[index]) {
            if (last && step.values[index] < step.values[*last] &&
                rises_between(&fraction, step.rows[*last], step.rows[index])) {
                ++current;
            }
            last = index;
        }
        epochs.push_back(current);
    }
    return epochs;
}

bool restarts_each_epoch(const std::vector<double>& steps, const std::vector<bool>& is_own,
                         const std::vector<double>& epochs) {
    std::size_t turns = 0;
    std::size_t restarts = 0;
    std::optional<std::size_t> last;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (is_own[index]) {
            if (last && epochs[index] > epochs[*last]) {
                ++turns;
                restarts += steps[index] < steps[*last] ? 1 : 0;
            }
            last = index;
        }
    }
    return restarts > 0 && 2 * restarts >= turns;
}

/// Makes a counter that starts again in each epoch run on, and says how. Empty if it already does.
std::string flatten(std::vector<double>& steps, const std::vector<bool>& is_own,
                    const std::vector<double>& epochs, double length) {
    if (!restarts_each_epoch(steps, is_own, epochs)) {
        return "";
    }
    double lowest = 1;
    double highest = 0;
    double pending = 0;  // The last number may be a closing sentence's, and no epoch follows it.
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (is_own[index] && is_step_number(steps[index])) {
            lowest = std::min(lowest, steps[index]);
            highest = std::max(highest, pending);
            pending = steps[index];
        }
    }
    length = std::max(length, highest + 1 - lowest);
    // Where the epoch is printed at its end, the first one's steps come before any.
    const auto named = std::ranges::find_if(epochs, [](double epoch) { return epoch >= 0; });
    const double first = named != epochs.end() && *named == 0 ? 0 : 1;
    const double base = epochs.front() < 0 ? first - 1 : first;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        if (!is_own[index] && steps[index] >= lowest + length) {
            steps[index] = NAN;
        }
        steps[index] += epochs[index] < 0 ? 0 : (epochs[index] - base) * length;
    }
    return "The counter starts again in each epoch, so each earlier epoch adds " +
           format_number(length) + " to the step.";
}

/// Rows whose counter goes back while the anchor's does not are counting something else. Without
/// their numbers, they belong to the step above them.
void drop_other_counts(std::vector<double>& steps, const std::vector<bool>& is_own) {
    bool dropped_any = false;
    auto begin = std::ranges::find(is_own, true);
    while ((begin = std::find(begin, is_own.end(), false)) != is_own.end()) {
        const auto end = std::find(begin, is_own.end(), true);
        const auto first = steps.begin() + (begin - is_own.begin());
        const auto last = first + (end - begin);
        const double reached = *(first - 1);
        const auto back = std::find_if(first, last, [&](double step) { return step < reached; });
        // A restart takes every series back, and a file that is sorted by name has each in turn.
        const bool are_steps =
            last != steps.end() ? *last < reached : !dropped_any && 2 * steps.back() > reached;
        if (!are_steps && back != last) {
            std::fill(back, last, NAN);
            dropped_any = true;
        }
        begin = end;
    }
}

/// The step column's values as steps of the run, and NaN for those that are none.
std::vector<double> steps_of(const LogTable& table, const Counters& counters, std::string& note) {
    const Column& step = *counters.step;
    std::vector<double> steps = step.values;
    if (step.name == given_step_name) {
        return steps;
    }
    const std::vector<bool> is_own = numbers_anchor(table, step, *counters.anchor);
    if (counters.epoch != nullptr) {
        note = flatten(steps, is_own, epochs_of(step, *counters.epoch), table.epoch_length);
    } else if (counters.fractional_epoch != nullptr) {
        note = flatten(steps, is_own, epochs_by_fraction(step, is_own, *counters.fractional_epoch),
                       table.epoch_length);
    }
    drop_other_counts(steps, is_own);
    return steps;
}

void set_numbers(const std::vector<Row>& rows, const std::vector<double>& numbers,
                 RowSteps& result) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (is_step_number(numbers[index]) && !result.has_number[rows[index]]) {
            result.steps[rows[index]] = static_cast<StepIndex>(numbers[index]);
            result.has_number[rows[index]] = true;
            result.first_numbered =
                result.numbered++ == 0 ? rows[index] : std::min(result.first_numbered, rows[index]);
            result.last_numbered = std::max(result.last_numbered, rows[index]);
        }
    }
}

void carry_numbers_on(RowSteps& result) {
    for (std::size_t row = result.first_numbered + 1; row < result.steps.size(); ++row) {
        if (!result.has_number[row]) {
            result.steps[row] = result.steps[row - 1];
        }
    }
}

bool has_one_value_an_epoch(const Column& anchor, const Column& epoch) {
    const std::vector<double> epochs = epochs_of(anchor, epoch);
    std::size_t repeats = 0;
    for (std::size_t index = 1; index < epochs.size(); ++index) {
        repeats +=
            epochs[index] == epochs[index - 1] && anchor.rows[index] != anchor.rows[index - 1] ? 1
                                                                                               : 0;
    }
    return 4 * repeats < epochs.size();  // A restart repeats a few.
}

void count_rows(const Column& anchor, RowSteps& result) {
    std::vector<Row> rows = anchor.rows;
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    std::vector<double> numbers(rows.size());
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        numbers[index] = static_cast<double>(index);
    }
    set_numbers(rows, numbers, result);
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
               has_one_value_an_epoch(*counters.anchor, *counters.epoch)) {
        result.source = counters.epoch;
        result.note = "There are no step numbers, so each epoch counts as one step.";
        set_numbers(counters.epoch->rows, counters.epoch->values, result);
    } else {
        result.note =
            "There are no step numbers, so steps were " + std::string(counted_remark) + ".";
        count_rows(*counters.anchor, result);
    }
    carry_numbers_on(result);
    return result;
}

}  // namespace twinrun
