#include "core/logs/tables/csv_rows.h"

#include <csv.h>

#include <memory>

#include "core/base/characters.h"
#include "core/base/import_limits.h"

namespace twinrun {

bool CsvRows::next() {
    while (!rest_.empty()) {
        line_ = next_line_;
        // A stray quote must not swallow the rows below it, so its row is split at every separator.
        if (!parse_row(true)) {
            parse_row(false);
            for (std::string& cell : cells_) {
                if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') {
                    cell = cell.substr(1, cell.size() - 2);
                }
            }
        }
        if (!std::ranges::all_of(cells_, &std::string::empty)) {
            return true;
        }
    }
    return false;
}

/// Returns false, and stays at the same row, if a quote is not closed properly or soon.
bool CsvRows::parse_row(bool uses_quotes) {
    constexpr std::size_t longest_multiline_row = 1 << 16;
    csv_parser parser{};
    csv_init(&parser, CSV_REPALL_NL);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    csv_set_delim(&parser, separator_);
    csv_set_quote(&parser, uses_quotes ? '"' : '\0');
    const auto on_cell = [](void* text, std::size_t size, void* self) {
        // A wider row is refused for having too many series, so the rest of it is not needed.
        if (Cells& cells = static_cast<CsvRows*>(self)->cells_;
            cells.size() <= 4 * limits::log_series) {
            cells.emplace_back(trimmed({static_cast<const char*>(text), size}));
        }
    };
    const auto on_row = [](int /*line_end*/, void* self) {
        static_cast<CsvRows*>(self)->has_line_end_ = true;
    };
    cells_.clear();
    has_line_end_ = false;
    // libcsv would go on into the next row, so it is given one line at a time.
    std::size_t end = 0;
    while (!has_line_end_ && end < std::min(rest_.size(), longest_multiline_row)) {
        const std::string_view rest = rest_.substr(end);
        const auto* stop =
            std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
        const std::string_view line = rest.substr(0, stop - rest.begin() + 1);
        if (csv_parse(&parser, line.data(), line.size(), on_cell, on_row, this) < line.size()) {
            return false;
        }
        end += line.size();
        // A row may go on past its first line only if the rest of it is quoted correctly.
        csv_set_opts(&parser, CSV_REPALL_NL | (uses_quotes ? CSV_STRICT | CSV_STRICT_FINI : 0));
    }
    if (!has_line_end_ && csv_fini(&parser, on_cell, nullptr, this) != 0) {
        return false;
    }
    next_line_ += 1 + static_cast<LineNumber>(std::ranges::count(rest_.substr(0, end - 1), '\n'));
    rest_.remove_prefix(end + (rest_.substr(end - 1, 2) == "\r\n" ? 1 : 0));
    return true;
}

}  // namespace twinrun
