#include "core/import/steps/row_steps.h"

#include <algorithm>

#include "core/trace/text.h"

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

bool restarts_each_epoch(const std::vector<double>& steps, const std::vector<double>& epochs) {
    std::size_t turns = 0;
    std::size_t restarts = 0;
    for (std::size_t index = 1; index < steps.size(); ++index) {
        if (epochs[index] > epochs[index - 1]) {
            ++turns;
            restarts += steps[index] < steps[index - 1] ? 1 : 0;
        }
    }
    return restarts > 0 && 2 * restarts >= turns;
}

/// Makes a counter that starts again in each epoch run on, and says how. Empty if it already does.
std::string flatten(std::vector<double>& steps, const std::vector<double>& epochs, double length) {
    if (!restarts_each_epoch(steps, epochs)) {
        return "";
    }
    double lowest = 1;
    double highest = 0;
    for (const double step : steps) {
        if (is_step_number(step)) {
            lowest = std::min(lowest, step);
            highest = std::max(highest, step);
        }
    }
    length = std::max(length, highest + 1 - lowest);
    // Where the epoch is printed at its end, the first one's steps come before any.
    const auto named = std::ranges::find_if(epochs, [](double epoch) { return epoch >= 0; });
    const double first = named != epochs.end() && *named == 0 ? 0 : 1;
    const double base = epochs.front() < 0 ? first - 1 : first;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        steps[index] += epochs[index] < 0 ? 0 : (epochs[index] - base) * length;
    }
    return "The counter starts again in each epoch, so each earlier epoch adds " +
           format_number(length) + " to the step.";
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
        std::vector<double> steps = counters.step->values;
        if (counters.epoch != nullptr && counters.step->name != given_step_name) {
            result.note =
                flatten(steps, epochs_of(*counters.step, *counters.epoch), table.epoch_length);
        }
        set_numbers(counters.step->rows, steps, result);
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
        result.note = "There are no step numbers, so steps were counted from 0.";
        count_rows(*counters.anchor, result);
    }
    carry_numbers_on(result);
    return result;
}

}  // namespace twinrun
