#include "core/logs/log_table.h"

#include <algorithm>

#include "core/base/import_limits.h"
#include "core/base/text.h"

namespace twinrun {

void Column::keep_group(const std::vector<std::uint32_t>& group_of_row, std::uint32_t group) {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[kept] = rows[index];
        values[kept] = values[index];
        kept += group_of_row[rows[kept]] == group ? 1 : 0;
    }
    rows.resize(kept);
    values.resize(kept);
}

void SkippedLines::note(const std::string& things, std::vector<std::string>& notes) const {
    const std::string line = "line " + std::to_string(first);
    if (count > 0) {
        notes.push_back(things + " were not compared (" +
                        (count == 1 ? line : counted(count, "line") + ", from " + line + " on") +
                        ").");
    }
}

std::string LogTable::location(LineNumber line) const {
    return file + ", line " + std::to_string(line);
}

TableBuilder::TableBuilder(std::string file, LogFormat format)
    : table{.file = std::move(file), .format = format} {
    ranks_.number_of("0");
}

void TableBuilder::begin_row(LineNumber line) {
    check_limit(table.lines.size() + 1, limits::log_values, "rows");
    table.lines.push_back(line);
    table.processes.push_back(0);
    table.runs.push_back(run_);
}

bool TableBuilder::has_room_for(std::string_view name) const {
    return columns_.size() < limits::log_series || columns_.contains(name);
}

Column& TableBuilder::add(std::string_view name, const PrintedNumber& number, bool ends_file) {
    check_limit(++value_count_, limits::log_values, "numbers");
    const std::uint32_t index = columns_.number_of(name);
    if (index == table.columns.size()) {
        check_limit(columns_.size(), limits::log_series, "series");
        table.columns.push_back({.name = printable(name)});
        std::ranges::replace(table.columns.back().name, '\n', ' ');
    }
    Column& column = table.columns[index];
    if (ends_file && column.tally.looks_cut(number)) {
        table.notes.push_back("The last number, on line " + std::to_string(table.lines.back()) +
                              ", looks cut off and was skipped.");
    } else {
        column.values.push_back(number.value);
        column.rows.push_back(static_cast<Row>(table.lines.size() - 1));
        column.tally.add(number);
    }
    return column;
}

void TableBuilder::set_rank(std::string_view rank) {
    table.processes.back() = ranks_.number_of(rank);
    if (table.processes.back() == table.ranks.size()) {
        table.ranks.emplace_back(rank);
    }
}

void TableBuilder::mark_run(std::string_view label) {
    run_ = run_labels_.number_of(label) + 1;
    if (run_ == table.run_labels.size()) {
        table.run_labels.push_back(printable(label));
    }
}

void TableBuilder::check_limit(std::size_t count, std::size_t limit, const char* things) const {
    if (count > limit) {
        throw Error(table.file + " has more than the " + std::to_string(limit) + " " + things +
                    " that a log may have: compare a part of it.");
    }
}

}  // namespace twinrun
