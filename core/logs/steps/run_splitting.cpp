#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/steps/counters.h"
#include "core/logs/steps/runs.h"

namespace twinrun {
namespace {

constexpr std::uint32_t no_label = 0;

/// Returns the run labels that have values of the main series, in the order of the file.
std::vector<std::uint32_t> labels_in_use(const LogTable& table, const Column& main_series) {
    std::vector<std::uint32_t> used;
    for (const Row row : main_series.rows) {
        if (std::ranges::find(used, table.runs[row]) != used.end()) {
            continue;
        }
        used.push_back(table.runs[row]);
        if (used.size() == 3 && used.front() == no_label) {
            used.erase(used.begin());  // The prose above two labelled runs may quote a loss.
        }
        if (used.size() == 3) {
            throw Error(table.location(table.lines[row]) + ": a third run, " +
                        table.run_labels[used.back()] +
                        ", starts here, so keep only the two that are to be compared.");
        }
    }
    // If only the later run has a label, that label must say "second", "2" or the like.
    if (used.size() == 2 && used.front() == no_label &&
        !has_one_of(words_of(table.run_labels[used.back()]), {"2", "b", "two", "second", "2nd"})) {
        used.pop_back();
    }
    return used;
}

/// Finds the rows at which the counter returns to its first value. The steps of the main
/// series must go back too, as a validation may count its batches from the same number.
std::vector<Row> returns_to_start(const LogTable& table, const Column& all,
                                  const Counters& counters) {
    const Column counter = of_one_process(table, all);
    const std::vector<double>& values = counter.values;
    const std::vector<bool> is_main_step =
        counts_main_series(table, counter, *counters.main_series);
    std::vector<Row> rows;
    Row start = 0;
    std::size_t last = 0;
    for (std::size_t index = 1; index < values.size(); ++index) {
        if (values[index] == values.front() && values[index] < values[index - 1]) {
            // Other processes may have logged the same step just before.
            auto first = std::ranges::lower_bound(all.rows, counter.rows[index]) - all.rows.begin();
            while (first > 0 && all.values[first - 1] == values.front()) {
                --first;
            }
            start = all.rows[first];
        }
        if (!is_main_step[index]) {
            continue;
        }
        if (start > 0 && values[index] < values[last] &&
            !rises_between(counters.fractional_epoch, counter.rows[last], counter.rows[index])) {
            rows.push_back(start);
        }
        start = 0;
        last = index;
    }
    return rows;
}

/// Finds the row at which the first value comes again after some prose, as in a second run.
std::vector<Row> repeated_beginnings(const LogTable& table, const Column& main_series) {
    const std::vector<double>& values = main_series.values;
    std::vector<Row> rows;
    std::size_t last = 1;
    for (const Row row : table.breaks) {
        const std::size_t index =
            std::ranges::lower_bound(main_series.rows, row) - main_series.rows.begin();
        if (index > last && index < values.size() && values[index] == values[0] &&
            values[index - 1] != values[0]) {
            rows.push_back(row);
            last = index;
        }
    }
    return rows.size() == 1 && !main_series.tally.all_whole() ? rows : std::vector<Row>();
}

/// Labels the rows anew, by where a run seems to start though no label says so.
void mark_new_start(LogTable& table, const Counters& counters) {
    const Column& main_series = *counters.main_series;
    const Column* counter =
        counters.epoch != nullptr && counters.epoch->varies() ? counters.epoch : counters.step;
    std::vector<Row> starts = counter != nullptr ? returns_to_start(table, *counter, counters)
                                                 : repeated_beginnings(table, main_series);
    std::erase_if(starts, [&](Row row) {
        return row <= main_series.rows.front() || row > main_series.rows.back();
    });
    if (starts.size() > 1) {
        throw Error(table.location(table.lines[starts[1]]) +
                    ": the steps start from the beginning for the third time, which may be epochs "
                    "or runs, so log the epoch as well or keep only two runs.");
    }
    std::ranges::fill(table.runs, no_label);
    if (!starts.empty()) {
        table.run_labels = {"first", "second"};
        std::fill(table.runs.begin() + starts.front(), table.runs.end(), 1);
        table.notes.push_back("The log starts again on line " +
                              std::to_string(table.lines[starts.front()]) +
                              ", which was taken as the start of a second run.");
    }
}

/// Returns no tables unless the labels of the rows divide the log into two runs.
std::vector<LogTable> split_by_marks(const LogTable& table, const Column& main_series) {
    const std::vector<std::uint32_t> used = labels_in_use(table, main_series);
    std::vector<LogTable> parts;
    for (std::size_t index = 0; used.size() == 2 && index < 2; ++index) {
        LogTable& part = parts.emplace_back(table);
        part.run_labels = {table.run_labels[used[index]]};
        for (Column& column : part.columns) {
            column.keep_group(table.runs, used[index]);
        }
    }
    return parts;
}

/// For a name such as "run1" or "loss_run_b", returns the run (0 or 1) and the rest of the name.
std::optional<std::pair<std::size_t, std::string>> run_in_name(const std::string& name) {
    Words words = words_of(name);
    for (auto word = words.begin(); word != words.end(); ++word) {
        const auto end = word + (*word == "run" && word + 1 != words.end() ? 2 : 1);
        const std::string key = join(Words(word, end), "");
        if (is_one_of(key, {"run1", "run2", "runa", "runb"})) {
            words.erase(word, end);
            return std::pair(key == "run1" || key == "runa" ? 0U : 1U,
                             words.empty() ? "value" : join(words, " "));
        }
    }
    return std::nullopt;
}

/// Returns no tables unless the runs are in separate columns, such as "run1" and "run2".
std::vector<LogTable> split_by_names(const LogTable& table, const Column& main_series) {
    const auto own = run_in_name(main_series.name);
    if (!own || std::ranges::none_of(table.columns, [&](const Column& column) {
            return run_in_name(column.name) == std::pair(1 - own->first, own->second);
        })) {
        return {};
    }
    std::vector parts(2, table);
    parts[0].run_labels = {"first"};
    parts[1].run_labels = {"second"};
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
        if (const auto run = run_in_name(table.columns[index].name)) {
            parts[run->first].columns[index].name = run->second;
            parts[1 - run->first].columns[index] = {};
        }
    }
    return parts;
}

}  // namespace

std::vector<LogTable> split_runs(LogTable table) {
    std::vector<LogTable> parts;
    if (const Counters counters = find_counters(table);
        !table.is_one_run && counters.main_series != nullptr) {
        parts = split_by_marks(table, *counters.main_series);
        if (parts.empty()) {
            parts = split_by_names(table, *counters.main_series);
        }
        if (parts.empty()) {
            mark_new_start(table, counters);
            parts = split_by_marks(table, *counters.main_series);
        }
    }
    if (parts.empty()) {
        table.run_labels.clear();
        parts.push_back(std::move(table));
    }
    return parts;
}

}  // namespace twinrun
