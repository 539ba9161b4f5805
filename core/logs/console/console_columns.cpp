#include "core/logs/console/console_columns.h"

#include <algorithm>
#include <set>

#include "core/logs/steps/counters.h"
#include "core/trace/series_name.h"

namespace twinrun {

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
            const bool is_counter = is_counter_name(column.name);
            return column.is_redrawn && !is_counter ? column.name + "#printed" : "";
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
