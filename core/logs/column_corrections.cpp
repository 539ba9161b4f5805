#include "core/logs/column_corrections.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/logs/steps/counters.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

/// A column named "rank" may also be a setting or a metric. It holds process numbers only if they
/// count from 0 and the rows repeat their steps.
bool is_rank_column(const Column& column, const LogTable& table) {
    if (!is_one_of(join(words_of(column.name), ""), {"rank", "localrank", "globalrank", "gpuid"}) ||
        column.values.empty() || !std::ranges::all_of(column.values, is_step_number)) {
        return false;
    }
    std::map<double, std::size_t> counts;
    for (const double rank : column.values) {
        ++counts[rank];
    }
    if (counts.size() < 2 || counts.begin()->first != 0 ||
        counts.rbegin()->first != static_cast<double>(counts.size() - 1) ||
        counts.size() * table.columns.size() > limits::log_series) {
        return false;
    }
    const Counters counters = find_counters(table);
    const Column* counter = counters.step != nullptr ? counters.step : counters.epoch;
    if (counter == nullptr) {
        return false;
    }
    std::vector<double> steps = counter->values;
    std::erase_if(steps, std::not_fn(is_step_number));
    std::ranges::sort(steps);
    return 4 * (std::ranges::unique(steps).begin() - steps.begin()) <= 3 * std::ssize(steps);
}

}  // namespace

void split_by_rank(LogTable& table) {
    const auto found = std::ranges::find_if(
        table.columns, [&](const Column& column) { return is_rank_column(column, table); });
    if (found == table.columns.end()) {
        return;
    }
    std::vector<std::size_t> ranks(table.lines.size());
    for (std::size_t index = 0; index < found->rows.size(); ++index) {
        ranks[found->rows[index]] = static_cast<std::size_t>(found->values[index]);
    }
    table.columns.erase(found);
    table.split_columns(ranks, [](const Column& column, std::size_t rank) {
        return is_counter_name(column.name) ? ""
                                            : "rank " + std::to_string(rank) + "/" + column.name;
    });
}

void separate_bar_values(LogTable& table, const std::vector<Row>& bar_rows) {
    if (bar_rows.empty()) {
        return;
    }
    std::vector<std::size_t> is_printed(table.lines.size(), 1);
    for (const Row row : bar_rows) {
        is_printed[row] = 0;
    }
    for (Column& column : table.columns) {
        column.is_redrawn =
            std::ranges::any_of(column.rows, [&](Row row) { return is_printed[row] == 0; });
    }
    if (bar_rows.size() < is_printed.size()) {
        table.split_columns(is_printed, [](const Column& column, std::size_t /*group*/) {
            return column.is_redrawn && !is_counter_name(column.name) ? column.name + "#printed"
                                                                      : "";
        });
    }
}

void drop_single_rank_prefix(LogTable& table) {
    std::set<std::string_view> prefixes;
    std::set<std::string_view> names;
    for (const Column& column : table.columns) {
        const std::string_view name = without_rank(column.name);
        if (name.size() < column.name.size()) {
            prefixes.emplace(
                std::string_view(column.name).substr(0, column.name.size() - name.size()));
        }
        names.insert(name);
    }
    if (prefixes.size() == 1 && names.size() == table.columns.size()) {
        for (Column& column : table.columns) {
            column.name = std::string(without_rank(column.name));
        }
    }
}

}  // namespace twinrun
