#include <algorithm>
#include <set>
#include <span>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/logs/series_name.h"
#include "core/logs/steps/missing_values.h"
#include "core/logs/steps/row_steps.h"
#include "core/logs/steps/runs.h"
#include "core/logs/steps/step_order.h"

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

/// Returns a column's values from before the first step, and then the others. A value has the step
/// of its own row, unless the column precedes its step lines.
std::pair<ScalarSeries, ScalarSeries> assign_steps(Column& column, const RowSteps& rows) {
    const bool looks_ahead = precedes_its_step_lines(column, rows);
    ScalarSeries series{.name = column.name,
                        .precision = column.tally.infer_precision(column.values)};
    ScalarSeries leading = series;
    series.steps.reserve(column.rows.size());
    series.values.reserve(column.rows.size());
    Row row = rows.first_numbered;
    for (std::size_t index = 0; index < column.rows.size(); ++index) {
        row = std::max(row, column.rows[index]);
        while (looks_ahead && row < rows.last_numbered && !rows.has_number[row]) {
            ++row;
        }
        ScalarSeries& part = looks_ahead || row == column.rows[index] ? series : leading;
        part.steps.push_back(rows.steps[row] + (looks_ahead && row > rows.last_numbered ? 1 : 0));
        part.values.push_back(column.values[index]);
    }
    leading.name += series.values.empty() ? "" : before_suffix;
    return {std::move(leading), std::move(series)};
}

}  // namespace

RunOverview assemble_run(LogTable table) {
    RunOverview run{.info = {.kind = RunKind::log}};
    const Counters counters = find_counters(table);
    if (counters.main_series == nullptr) {
        return run;
    }
    const RowSteps rows = number_rows(table, counters);
    std::set<Row> unplaced;
    StepOrder order(run.losses,
                    std::ranges::all_of(std::span(rows.steps).subspan(rows.first_numbered),
                                        [&](StepIndex step) { return step == rows.steps.back(); }));
    for (Column& column : table.columns) {
        if (column.values.empty() || &column == rows.source || column.name == reader_step_name) {
            continue;
        }
        if (is_prose(column, *counters.main_series, rows)) {
            unplaced.insert(column.rows.begin(), column.rows.end());
            continue;
        }
        auto [leading, series] = assign_steps(column, rows);
        const bool is_epoch = is_epoch_name(column.name);
        if (column.is_redrawn || is_epoch) {
            keep_last_of_each_step(series);
        }
        // Before the first step, a name that does not come again is a setting, and the unnamed
        // numbers of a preamble are not those of the steps.
        const auto early = std::ssize(leading.values);
        const bool goes_on =
            !series.values.empty() && (early == 1 || !has_text(column.name, "column "));
        order.append(std::move(series), std::ranges::all_of(column.rows, [&](Row row) {
                         return rows.has_number[row];
                     }));
        if ((goes_on && !is_epoch) || is_result(column)) {
            order.append(std::move(leading), false);
        } else if (!is_epoch) {
            unplaced.insert(column.rows.begin(), column.rows.begin() + early);
        }
        if (&column != counters.main_series) {
            column = {};  // Frees the memory of a long log.
        }
    }
    add_missing_losses(table, rows, counters.main_series->name, run.losses);
    run.steps = count_distinct_steps(run.losses);
    run.steps_were_counted = rows.source == nullptr || order.has_counted_steps();

    std::vector<std::string> notes = std::move(table.notes);
    if (!rows.note.empty()) {
        notes.push_back(rows.note);
    }
    order.describe(notes);
    SkippedLines unplaced_lines;
    for (const Row row : unplaced) {
        unplaced_lines.add(table.lines[row]);
    }
    unplaced_lines.note("Numbers that belong to no step", notes);
    table.not_understood.note("Numbers that were not understood", notes);
    run.end.message = join(notes, " ");
    return run;
}

}  // namespace twinrun
