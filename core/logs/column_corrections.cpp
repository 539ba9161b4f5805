#include "core/logs/column_corrections.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/steps/counters.h"

namespace twinrun {
namespace {

/// A column named "rank" may also be a setting or a metric. It holds process numbers only if they
/// count from 0 and the rows repeat their steps.
bool is_rank_column(const Column& column, const LogTable& table) {
    if (!is_one_of(join(words_of(column.name), ""), {"rank", "localrank", "globalrank", "gpuid"}) ||
        !std::ranges::all_of(column.values, is_step_number)) {
        return false;
    }
    const std::set ranks(column.values.begin(), column.values.end());
    if (ranks.size() < 2 || *ranks.begin() != 0 ||
        *ranks.rbegin() != static_cast<double>(ranks.size() - 1) ||
        ranks.size() * table.columns.size() > limits::log_series) {
        return false;
    }
    const Counters counters = find_counters(table);
    const Column* counter = counters.step != nullptr ? counters.step : counters.epoch;
    std::vector<double> steps = counter == nullptr ? std::vector<double>() : counter->values;
    std::erase_if(steps, std::not_fn(is_step_number));
    return !steps.empty() && 4 * std::set(steps.begin(), steps.end()).size() <= 3 * steps.size();
}

/// If a column has rows of several groups, moves those outside group 0 to new columns, which are
/// named by `new_name(name, group)`. Counters stay whole, as the rows of every group need them.
void split_columns(LogTable& table, const std::vector<std::uint32_t>& group_of_row,
                   const auto& new_name) {
    const auto group_of = [&](Row row) { return group_of_row[row]; };
    std::vector<Column> added;
    for (Column& column : table.columns) {
        if (is_epoch_name(column.name) || (step_name_of(column.name) && column.tally.all_whole()) ||
            std::ranges::adjacent_find(column.rows, std::not_equal_to(), group_of) ==
                column.rows.end()) {
            continue;
        }
        const std::vector<Row> rows = std::exchange(column.rows, {});
        const std::vector<double> values = std::exchange(column.values, {});
        std::map<std::uint32_t, Column> parts;
        for (std::size_t index = 0; index < rows.size(); ++index) {
            Column& part = parts.try_emplace(group_of(rows[index]), column).first->second;
            part.rows.push_back(rows[index]);
            part.values.push_back(values[index]);
        }
        for (auto& [group, part] : parts) {
            part.name = group == 0 ? part.name : new_name(part.name, group);
            (group == 0 ? column : added.emplace_back()) = std::move(part);
        }
    }
    std::ranges::move(added, std::back_inserter(table.columns));
}

}  // namespace

void separate_processes(LogTable& table) {
    const auto found = std::ranges::find_if(table.columns, [&](const Column& column) {
        return table.ranks.size() == 1 && is_rank_column(column, table);
    });
    if (found != table.columns.end()) {
        for (std::size_t index = 0; index < found->rows.size(); ++index) {
            table.processes[found->rows[index]] = static_cast<Process>(found->values[index]);
        }
        for (Process rank = 1, last = std::ranges::max(table.processes); rank <= last; ++rank) {
            table.ranks.push_back(std::to_string(rank));
        }
        table.columns.erase(found);
    }
    split_columns(table, table.processes, [&](const std::string& name, Process process) {
        return "rank " + table.ranks[process] + "/" + name;
    });
}

void separate_bar_values(LogTable& table, const std::vector<Row>& bar_rows) {
    std::vector<std::uint32_t> is_printed(table.lines.size(), 1);
    for (const Row row : bar_rows) {
        is_printed[row] = 0;
    }
    split_columns(table, is_printed, [](const std::string& name, std::uint32_t /*group*/) {
        return name + "#printed";
    });
    for (Column& column : table.columns) {
        column.is_redrawn =
            std::ranges::any_of(column.rows, [&](Row row) { return is_printed[row] == 0; });
    }
}

}  // namespace twinrun
