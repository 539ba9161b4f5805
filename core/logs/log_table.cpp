#include "core/logs/log_table.h"

#include <algorithm>
#include <map>

#include "core/base/import_limits.h"
#include "core/base/text.h"

namespace twinrun {

std::string SkippedLines::describe() const {
    const std::string line = "line " + std::to_string(first);
    return count == 1 ? line : counted(count, "line") + ", from " + line + " on";
}

std::string LogTable::location(LineNumber line) const {
    return file + ", line " + std::to_string(line);
}

void LogTable::split_columns(
    const std::vector<std::size_t>& group_of_row,
    const std::function<std::string(const Column&, std::size_t group)>& new_name) {
    std::vector<Column> added;
    for (Column& column : columns) {
        std::map<std::size_t, Column> parts;
        std::size_t kept = 0;
        for (std::size_t index = 0; index < column.rows.size(); ++index) {
            const std::size_t group = group_of_row[column.rows[index]];
            const auto [part, is_new] = parts.try_emplace(group);
            if (is_new && group > 0) {
                part->second = {.name = new_name(column, group),
                                .tally = column.tally,
                                .may_be_prose = column.may_be_prose};
            }
            if (part->second.name.empty()) {
                column.rows[kept] = column.rows[index];
                column.values[kept++] = column.values[index];
            } else {
                part->second.rows.push_back(column.rows[index]);
                part->second.values.push_back(column.values[index]);
            }
        }
        column.rows.resize(kept);
        column.values.resize(kept);
        for (auto& [group, part] : parts) {
            if (!part.name.empty()) {
                added.push_back(std::move(part));
            }
        }
    }
    std::ranges::move(added, std::back_inserter(columns));
}

TableBuilder::TableBuilder(std::string file, LogFormat format)
    : table{.file = std::move(file), .format = format} {}

void TableBuilder::begin_row(LineNumber line) {
    if (table.lines.size() == limits::log_values) {
        throw_too_large(limits::log_values, "rows");
    }
    table.lines.push_back(line);
}

std::uint32_t TableBuilder::column(std::string_view name) {
    const std::uint32_t number = columns_.number_of(name);
    if (number == table.columns.size()) {
        if (number == limits::log_series) {
            throw_too_large(limits::log_series, "series");
        }
        table.columns.push_back({.name = printable(name)});
        std::ranges::replace(table.columns.back().name, '\n', ' ');
    }
    return number;
}

bool TableBuilder::has_room_for(std::string_view name) const {
    return columns_.size() < limits::log_series || columns_.contains(name);
}

void TableBuilder::add(std::uint32_t column, const PrintedNumber& number) {
    if (++value_count_ > limits::log_values) {
        throw_too_large(limits::log_values, "numbers");
    }
    Column& target = table.columns[column];
    target.values.push_back(number.value);
    target.rows.push_back(static_cast<Row>(table.lines.size() - 1));
    target.tally.add(number);
}

void TableBuilder::add_last(std::uint32_t column, const PrintedNumber& number) {
    if (table.columns[column].tally.looks_cut(number)) {
        table.notes.push_back("The last number, on line " + std::to_string(table.lines.back()) +
                              ", looks cut off and was skipped.");
    } else {
        add(column, number);
    }
}

void TableBuilder::mark_run(std::string_view label) {
    const std::uint32_t number = run_labels_.number_of(label);
    if (number == table.run_labels.size()) {
        table.run_labels.push_back(printable(label));
    }
    if (table.run_marks.empty() || table.run_marks.back().label != number) {
        table.run_marks.push_back({static_cast<Row>(table.lines.size()), number});
    }
}

void TableBuilder::mark_break() {
    const auto row = static_cast<Row>(table.lines.size());
    if (table.breaks.empty() || table.breaks.back() != row) {
        table.breaks.push_back(row);
    }
}

void TableBuilder::throw_too_large(std::size_t limit, const std::string& things) const {
    throw Error(table.file + " has more than the " + std::to_string(limit) + " " + things +
                " that a log may have: compare a part of it.");
}

}  // namespace twinrun
