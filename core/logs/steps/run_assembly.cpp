#include <algorithm>
#include <set>
#include <span>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/logs/series_name.h"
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

/// Checking a loss takes a pass over all steps, so only this many are checked.
constexpr std::size_t most_losses = 64;

std::vector<StepIndex> numbered_steps(const LogTable& table, const RowSteps& rows) {
    std::vector<StepIndex> steps;
    for (std::size_t row = 0; row < rows.steps.size(); ++row) {
        if (rows.has_number[row] && table.lines[row] != table.unterminated_line) {
            steps.push_back(rows.steps[row]);
        }
    }
    std::ranges::stable_sort(steps);
    steps.erase(std::ranges::unique(steps).begin(), steps.end());
    return steps;
}

std::vector<StepIndex> missing_steps(const std::vector<StepIndex>& own,
                                     const std::vector<StepIndex>& all) {
    std::vector<StepIndex> missing;
    std::ranges::set_difference(all, own, std::back_inserter(missing));
    std::vector<StepIndex> gaps(std::max(own.size() - 1, 1UL), 1);
    std::transform(own.begin() + 1, own.end(), own.begin(), gaps.begin(), std::minus());
    const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
    std::ranges::nth_element(gaps, median);
    const StepIndex interval = *median;
    std::erase_if(missing, [&](StepIndex step) {
        const auto next = std::ranges::lower_bound(own, step);
        return next == own.begin() ? own.size() == 1 || (*next - step) % interval != 0
                                   : step - *(next - 1) < interval;
    });
    return missing;
}

/// Adds a series "loss#missing" with the steps at which a loss was due but is absent. Many loggers
/// leave a NaN out, or write it as an empty cell or `null`, and that must not pass as equal.
void add_missing_losses(const LogTable& table, const RowSteps& rows, const std::string& main_series,
                        std::vector<ScalarSeries>& all) {
    std::vector<std::size_t> losses;
    for (std::size_t index = 0; index < all.size(); ++index) {
        const std::string& name = all[index].name;
        const bool is_loss = names_training_loss(words_of(name)) || name.starts_with("column ");
        if (all[index].steps.size() < rows.numbered &&
            (name == main_series ||
             (is_loss && name.find('#') == std::string::npos && losses.size() < most_losses))) {
            losses.push_back(index);
        }
    }
    if (losses.empty() || rows.source == nullptr) {
        return;
    }
    const std::vector<StepIndex> steps = numbered_steps(table, rows);
    for (const std::size_t index : losses) {
        if (std::vector<StepIndex> missing = missing_steps(all[index].steps, steps);
            !missing.empty()) {
            all.push_back({.name = all[index].name + std::string(missing_suffix),
                           .values = std::vector<double>(missing.size()),
                           .steps = std::move(missing),
                           .precision = {DType::int64}});
        }
    }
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
    if (std::cmp_greater(table.last_traceback, table.lines[counters.main_series->rows.back()])) {
        run.end.ending = Ending::failed;
        notes.insert(notes.begin(), "It ends in a traceback, at line " +
                                        std::to_string(table.last_traceback) + ".");
    }
    run.end.message = join(notes, " ");
    return run;
}

}  // namespace twinrun
