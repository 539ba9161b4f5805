#include <algorithm>
#include <span>

#include "core/base/text.h"
#include "core/logs/steps/missing_values.h"
#include "core/logs/steps/row_steps.h"
#include "core/logs/steps/runs.h"
#include "core/logs/steps/step_order.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

/// A result such as "Test accuracy 0.91" is compared even if it is logged only once.
bool is_result(const Column& column) {
    const Words words = words_of(column.name);
    if (column.tally.all_whole()) {
        return !words.empty() && is_one_of(words.back(), {"acc", "accuracy"});
    }
    return names_loss(words) || names_metric(words);
}

/// A word and a number that occur only once are taken as part of a sentence, unless they are a
/// result.
bool is_prose(const Column& column, const Column& main_series) {
    if (!column.may_be_prose || column.values.size() > 1) {
        return false;
    }
    if (main_series.values.size() == 1) {
        return main_series.tally.all_whole() ||
               (column.rows.front() != main_series.rows.front() && !is_result(column));
    }
    return !is_result(column);
}

/// Whether each value stands before the line that numbers its step, as a sample's index does.
bool precedes_its_step_lines(const Column& column, const RowSteps& rows) {
    if (column.rows.front() >= rows.first_numbered || column.rows.size() < 2 ||
        column.rows.size() < rows.numbered) {
        return false;
    }
    return std::ranges::none_of(column.rows, [&](Row row) { return rows.has_number[row]; }) &&
           column.rows.size() - (column.rows.back() > rows.last_numbered ? 1 : 0) >= rows.numbered;
}

/// A value has the step of its own row, or that of the next numbered row if `looks_ahead`.
ScalarSeries assign_steps(Column& column, const RowSteps& rows, bool looks_ahead) {
    const Precision precision = column.tally.infer_precision(column.values);
    ScalarSeries series{
        .name = column.name, .values = std::move(column.values), .precision = precision};
    series.steps.reserve(column.rows.size());
    Row row = rows.first_numbered;
    for (const Row own : column.rows) {
        row = std::max(row, own);
        while (looks_ahead && row < rows.last_numbered && !rows.has_number[row]) {
            ++row;
        }
        series.steps.push_back(rows.steps[row] + (looks_ahead && row > rows.last_numbered ? 1 : 0));
    }
    return series;
}

/// Removes the values from before the first step, and returns them unless they look like settings.
ScalarSeries take_values_before_first_step(ScalarSeries& series, const Column& column,
                                           const RowSteps& rows, const LogTable& table,
                                           std::vector<LineNumber>& unplaced) {
    const auto count =
        std::ranges::lower_bound(column.rows, rows.first_numbered) - column.rows.begin();
    const bool goes_on = count < std::ssize(column.rows);
    ScalarSeries leading{.name = series.name + std::string(goes_on ? before_suffix : ""),
                         .precision = series.precision};
    if (!is_epoch_name(column.name)) {
        if (goes_on || is_result(column)) {
            leading.values.assign(series.values.begin(), series.values.begin() + count);
            leading.steps.assign(series.steps.begin(), series.steps.begin() + count);
        } else {
            for (const Row row : column.rows) {
                unplaced.push_back(table.lines[row]);
            }
        }
    }
    series.values.erase(series.values.begin(), series.values.begin() + count);
    series.steps.erase(series.steps.begin(), series.steps.begin() + count);
    return leading;
}

std::int64_t count_distinct_steps(const std::vector<ScalarSeries>& all) {
    std::vector<StepIndex> steps;
    const std::vector<StepIndex>* previous = nullptr;
    for (const ScalarSeries& series : all) {
        if (previous == nullptr ||
            (series.steps != *previous && series.steps != all.front().steps)) {
            steps.insert(steps.end(), series.steps.begin(), series.steps.end());
        }
        previous = &series.steps;
    }
    std::ranges::stable_sort(steps);
    return std::ranges::unique(steps).begin() - steps.begin();
}

SkippedLines distinct_lines(std::vector<LineNumber> lines) {
    std::ranges::sort(lines);
    lines.erase(std::ranges::unique(lines).begin(), lines.end());
    return {std::ssize(lines), lines.empty() ? 0 : lines.front()};
}

}  // namespace

RunOverview assemble_run(LogTable table) {
    RunOverview run{.info = {.kind = RunKind::log}};
    const Counters counters = find_counters(table);
    if (counters.main_series == nullptr) {
        return run;
    }
    const RowSteps rows = number_rows(table, counters);
    std::vector<LineNumber> unplaced;
    std::vector<Column*> kept;
    for (Column& column : table.columns) {
        if (column.values.empty() || &column == rows.source || column.name == reader_step_name) {
            continue;
        }
        if (is_prose(column, *counters.main_series)) {
            unplaced.push_back(table.lines[column.rows.front()]);
        } else {
            kept.push_back(&column);
        }
    }

    StepOrder order(std::ranges::all_of(std::span(rows.steps).subspan(rows.first_numbered),
                                        [&](StepIndex step) { return step == rows.steps.back(); }));
    for (Column* column : kept) {
        const bool leads = precedes_its_step_lines(*column, rows);
        ScalarSeries series = assign_steps(*column, rows, leads);
        ScalarSeries leading =
            leads ? ScalarSeries()
                  : take_values_before_first_step(series, *column, rows, table, unplaced);
        const bool is_numbered =
            std::ranges::all_of(column->rows, [&](Row row) { return rows.has_number[row]; });
        column->rows = std::vector<Row>();
        if (column->is_redrawn || is_epoch_name(column->name)) {
            keep_last_of_each_step(series);
        }
        order.append(std::move(series), is_numbered, run.losses);
        order.append(std::move(leading), false, run.losses);
    }
    add_missing_losses(table, rows, counters.main_series->name, run.losses);
    run.steps = count_distinct_steps(run.losses);
    run.steps_were_counted = rows.source == nullptr || order.has_counted_steps();

    std::vector<std::string> notes = std::move(table.notes);
    if (!rows.note.empty()) {
        notes.push_back(rows.note);
    }
    order.describe(notes);
    if (const SkippedLines lines = distinct_lines(std::move(unplaced)); lines.count > 0) {
        notes.push_back("Numbers that belong to no step were not compared (" + lines.describe() +
                        ").");
    }
    if (table.not_understood.count > 0) {
        notes.push_back("Numbers that were not understood were not compared (" +
                        table.not_understood.describe() + ").");
    }
    run.end.message = join(notes, " ");
    return run;
}

}  // namespace twinrun
