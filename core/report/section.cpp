#include "core/report/section.h"

#include <fmt/format.h>

#include <algorithm>

namespace twinrun {
namespace {

std::vector<std::string> in_columns(const TextTable& table) {
    // A longer cell pushes only its own row to the right.
    constexpr std::size_t widest_column = 80;
    std::vector<TextTable::Row> rows{table.headings};
    rows.insert(rows.end(), table.rows.begin(), table.rows.end());
    std::vector<std::string> lines(rows.size());
    for (std::size_t column = 0; column < table.headings.size(); ++column) {
        std::size_t width = 0;
        for (const TextTable::Row& row : rows) {
            width = std::max(width, std::min(row[column].size(), widest_column));
        }
        for (std::size_t row = 0; row < rows.size(); ++row) {
            lines[row] += fmt::format("{:<{}}  ", rows[row][column], width);
        }
    }
    for (std::string& line : lines) {
        line.erase(line.find_last_not_of(' ') + 1);
    }
    return lines;
}

}  // namespace

Section Section::cut_to(std::size_t most) const {
    const auto first_of = [most](const auto& all) {
        return std::vector(all.begin(), all.begin() + std::min(most, all.size()));
    };
    Section cut{title,   first_of(lines),
                form,    marked,
                summary, {table.headings, first_of(table.rows), table.quoted_columns}};
    if (const std::size_t rest =
            lines.size() - cut.lines.size() + table.rows.size() - cut.table.rows.size();
        rest > 0) {
        cut.lines.push_back(fmt::format("and {} more, which --json lists", rest));
    }
    return cut;
}

std::vector<std::string> Section::as_text() const {
    std::vector<std::string> text;
    if (!table.rows.empty()) {
        text = in_columns(table);
    }
    for (std::size_t at = 0; at < lines.size(); ++at) {
        text.push_back(marked ? (marked == at ? "> " : "  ") + lines[at] : lines[at]);
    }
    return text;
}

}  // namespace twinrun
