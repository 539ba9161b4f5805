#include <algorithm>
#include <span>

#include "core/base/characters.h"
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

/// Whether each value stands before the line that numbers its step, as a sample's index does.
bool precedes_its_step_lines(const Column& column, const RowSteps& rows) {
    return column.rows.size() > 1 && column.rows.front() < rows.first_numbered &&
           (column.rows.back() > rows.first_numbered || rows.numbered == 1) &&
           column.rows.size() - (column.rows.back() > rows.last_numbered ? 1 : 0) >=
               rows.numbered &&
           std::ranges::none_of(column.rows, [&](Row row) { return rows.has_number[row]; });
}

/// A series is a name that recurs with the steps. A word with one number, or with whole numbers at
/// only one step, is part of a sentence or a listing, unless it is a result.
bool is_prose(const Column& column, const Column& main_series, const RowSteps& rows) {
    const auto first = std::ranges::lower_bound(column.rows, rows.first_numbered);
    const bool recurs = std::any_of(first, column.rows.end(),
                                    [&](Row row) { return rows.steps[row] != rows.steps[*first]; });
    const bool is_listing = column.tally.all_whole() && !recurs && rows.numbered > 2;
    const bool is_only_record = main_series.values.size() == 1 && !main_series.tally.all_whole() &&
                                column.rows.front() == main_series.rows.front() &&
                                (rows.source != nullptr || is_result(main_series));
    return column.may_be_prose && (column.values.size() == 1 || is_listing) && !is_only_record &&
           !is_result(column);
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
                                           const RowSteps& rows, std::vector<Row>& unplaced) {
    const auto count =
        std::ranges::lower_bound(column.rows, rows.first_numbered) - column.rows.begin();
    const bool goes_on = count < std::ssize(column.rows);
    ScalarSeries leading{.name = series.name + std::string(goes_on ? before_suffix : ""),
                         .precision = series.precision};
    // The unnamed numbers of a preamble have nothing to do with the unnamed ones of the steps.
    if (is_result(column) || (goes_on && !is_epoch_name(column.name) &&
                              (count == 1 || !has_text(column.name, "column ")))) {
        leading.values.assign(series.values.begin(), series.values.begin() + count);
        leading.steps.assign(series.steps.begin(), series.steps.begin() + count);
    } else if (!is_epoch_name(column.name)) {
        unplaced.insert(unplaced.end(), column.rows.begin(), column.rows.begin() + count);
    }
    series.values.erase(series.values.begin(), series.values.begin() + count);
    series.steps.erase(series.steps.begin(), series.steps.begin() + count);
    return leading;
}

SkippedLines lines_of(std::vector<Row> rows, const LogTable& table) {
    std::ranges::sort(rows);
    const auto repeats = std::ranges::unique(rows, {}, [&](Row row) { return table.lines[row]; });
    return {repeats.begin() - rows.begin(), rows.empty() ? 0 : table.lines[rows.front()]};
}

}  // namespace

RunOverview assemble_run(LogTable table) {
    RunOverview run{.info = {.kind = RunKind::log}};
    const Counters counters = find_counters(table);
    if (counters.main_series == nullptr) {
        return run;
    }
    const RowSteps rows = number_rows(table, counters);
    std::vector<Row> unplaced;
    std::vector<Column*> kept;
    for (Column& column : table.columns) {
        if (column.values.empty() || &column == rows.source || column.name == reader_step_name) {
            continue;
        }
        if (is_prose(column, *counters.main_series, rows)) {
            unplaced.insert(unplaced.end(), column.rows.begin(), column.rows.end());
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
            leads ? ScalarSeries() : take_values_before_first_step(series, *column, rows, unplaced);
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
    run.steps =
        count_distinct_steps(run.losses, [](const ScalarSeries& series) { return &series.steps; });
    run.steps_were_counted = rows.source == nullptr || order.has_counted_steps();

    std::vector<std::string> notes = std::move(table.notes);
    if (!rows.note.empty()) {
        notes.push_back(rows.note);
    }
    order.describe(notes);
    lines_of(std::move(unplaced), table).note("Numbers that belong to no step", notes);
    table.not_understood.note("Numbers that were not understood", notes);
    run.end.message = join(notes, " ");
    return run;
}

}  // namespace twinrun
