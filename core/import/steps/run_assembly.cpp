#include "core/import/steps/run_assembly.h"

#include <algorithm>

#include "core/import/steps/row_steps.h"
#include "core/import/steps/step_order.h"
#include "core/trace/series_name.h"
#include "core/trace/text.h"

namespace twinrun {
namespace {

/// A word and a number that come only once are part of a sentence.
bool is_prose(const Column& column, const Column& anchor) {
    if (!column.may_be_prose || column.values.size() > 1) {
        return false;
    }
    if (anchor.values.size() == 1) {
        return anchor.tally.all_whole() || column.rows.front() != anchor.rows.front();
    }
    return column.tally.all_whole() || !names_loss(words_of(column.name));
}

/// Whether each value stands before the line that numbers its step, as a sample's index does.
bool leads_its_steps(const Column& column, const RowSteps& rows) {
    if (column.rows.front() >= rows.first_numbered || column.rows.size() < 2 ||
        column.rows.size() < rows.numbered) {
        return false;
    }
    return std::ranges::none_of(column.rows, [&](Row row) { return rows.has_number[row]; }) &&
           column.rows.size() - (column.rows.back() > rows.last_numbered ? 1 : 0) >= rows.numbered;
}

ScalarSeries place_before_steps(Column& column, const RowSteps& rows) {
    ScalarSeries series{.name = column.name, .values = std::move(column.values)};
    series.steps.reserve(column.rows.size());
    Row row = 0;
    for (const Row own : column.rows) {
        row = std::max(row, own);
        while (row < rows.last_numbered && !rows.has_number[row]) {
            ++row;
        }
        series.steps.push_back(rows.steps[row] + (row > rows.last_numbered ? 1 : 0));
    }
    return series;
}

/// Values from before the first step are dropped, and counted in `unplaced`.
ScalarSeries place(Column& column, const RowSteps& rows, const LogTable& table,
                   std::vector<LineNumber>& unplaced) {
    if (leads_its_steps(column, rows)) {
        return place_before_steps(column, rows);
    }
    ScalarSeries series{.name = column.name, .values = std::move(column.values)};
    series.steps.reserve(column.rows.size());
    const bool is_epoch = is_epoch_name(column.name);
    for (const Row row : column.rows) {
        if (row >= rows.first_numbered) {
            series.steps.push_back(rows.steps[row]);
        } else if (!is_epoch) {
            unplaced.push_back(table.lines[row]);
        }
    }
    series.values.erase(series.values.begin(), series.values.end() - std::ssize(series.steps));
    return series;
}

std::int64_t count_distinct_steps(const std::vector<ScalarSeries>& all) {
    std::vector<StepIndex> steps;
    const std::vector<StepIndex>* previous = nullptr;
    for (const ScalarSeries& series : all) {
        if (previous == nullptr || series.steps != *previous) {
            steps.insert(steps.end(), series.steps.begin(), series.steps.end());
        }
        previous = &series.steps;
    }
    if (!std::ranges::is_sorted(steps)) {
        std::ranges::stable_sort(steps);  // A merge sort, which is quick on sorted stretches.
    }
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
    if (counters.anchor == nullptr) {
        return run;
    }
    const RowSteps rows = number_rows(table, counters);
    std::vector<LineNumber> unplaced;
    std::vector<Column*> kept;
    for (Column& column : table.columns) {
        if (column.values.empty() || &column == rows.source || column.name == given_step_name) {
            continue;
        }
        if (is_prose(column, *counters.anchor)) {
            unplaced.push_back(table.lines[column.rows.front()]);
        } else {
            kept.push_back(&column);
        }
    }

    StepOrder order(table.is_redrawn);
    for (Column* column : kept) {
        const Precision precision = column->tally.settle(column->values);
        ScalarSeries series = place(*column, rows, table, unplaced);
        series.precision = precision;
        const bool is_numbered =
            std::ranges::all_of(column->rows, [&](Row row) { return rows.has_number[row]; });
        column->rows = std::vector<Row>();
        order.append(std::move(series), is_numbered, run.losses);
    }
    run.steps = count_distinct_steps(run.losses);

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
