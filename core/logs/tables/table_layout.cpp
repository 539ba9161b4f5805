#include "core/logs/tables/table_layout.h"

#include <map>

#include "core/base/characters.h"
#include "core/logs/series_name.h"
#include "core/logs/steps/counters.h"
#include "core/logs/tables/csv_rows.h"

namespace twinrun {
namespace {

constexpr std::size_t sample_rows = 400;
constexpr std::size_t sample_bytes = std::size_t{4} << 20;

struct SampleRow {
    LineNumber line = 0;
    std::size_t width = 0;
    std::size_t filled = 0;
    std::size_t numbers = 0;
    std::size_t units = 0;  ///< Numbers such as "4.5it/s", which a progress bar has between commas.
    std::size_t pairs = 0;  ///< Cells such as "loss: 0.3", which make a line console text.
    std::size_t usual_names = 0;
    std::size_t points = 0;
    std::size_t commas = 0;
};

bool is_pair(std::string_view cell) {
    const std::size_t last = cell.find_last_of(" :=");
    return last != std::string_view::npos && is_letter(cell.front()) &&
           has_text(cell.substr(last), ".") && as_number(cell.substr(last + 1));
}

SampleRow describe_row(const CsvRows& rows) {
    SampleRow row{.line = rows.line(), .width = rows.cells().size()};
    for (const std::string_view cell : rows.cells()) {
        row.filled += cell.empty() ? 0 : 1;
        if (parse_cell(cell, DecimalMark::unknown)) {
            ++row.numbers;
            row.units += is_digit(cell.front()) && is_letter(cell.back()) ? 1 : 0;
            const DecimalMark mark = decimal_mark_of(cell);
            row.points += mark == DecimalMark::point ? 1 : 0;
            row.commas += mark == DecimalMark::comma ? 1 : 0;
        } else if (is_pair(cell)) {
            ++row.pairs;
        } else if (cell.size() < 200 && (is_counter_name(cell) || names_loss(words_of(cell)))) {
            ++row.usual_names;
        }
    }
    return row;
}

bool is_data(const SampleRow& row) {
    return row.numbers > row.units + row.pairs;
}

std::size_t usual_width(const std::vector<SampleRow>& rows) {
    std::map<std::size_t, std::size_t> counts;
    for (const SampleRow& row : rows) {
        counts[row.width] += is_data(row) ? row.numbers : 0;
    }
    const auto most =
        std::ranges::max_element(counts, {}, [](auto& entry) { return entry.second; });
    return most == counts.end() || most->second == 0 ? 0 : most->first;
}

/// Picks the row that looks most like column names, as there may be a title above it and units
/// below it. Its width may be off by one, as only some rows may end in a separator.
const SampleRow* find_header(const std::vector<SampleRow>& rows, std::size_t width) {
    const SampleRow* best = nullptr;
    std::size_t data_rows = 0;
    for (const SampleRow& row : rows) {
        if (is_data(row) && row.width == width && row.filled == row.numbers && ++data_rows > 1) {
            break;
        }
        if (row.numbers == 0 && row.pairs == 0 &&
            row.filled >= std::min<std::size_t>(width - 1, 2) && row.width + 1 >= width &&
            row.width <= width + 1 && row.line < rows.back().line &&
            (best == nullptr ||
             std::pair(row.usual_names, row.filled) > std::pair(best->usual_names, best->filled))) {
            best = &row;
        }
    }
    return best;
}

std::optional<TableLayout> try_separator(std::string_view text, char separator) {
    std::vector<SampleRow> rows;
    for (CsvRows reader(text.substr(0, sample_bytes), separator);
         rows.size() < sample_rows && reader.next();) {
        rows.push_back(describe_row(reader));
    }
    TableLayout layout{.separator = separator, .width = usual_width(rows)};
    if (layout.width < 2) {
        return std::nullopt;
    }
    const SampleRow* header = find_header(rows, layout.width);
    layout.header_line = header == nullptr ? 0 : header->line;
    std::erase_if(rows, [&](const SampleRow& row) { return row.line <= layout.header_line; });
    std::size_t fitting = 0;
    std::size_t points = 0;
    std::size_t commas = 0;
    for (const SampleRow& row : rows) {
        fitting += is_data(row) && row.width == layout.width ? 1 : 0;
        points += row.points;
        commas += row.commas;
    }
    // Columns without a header are left to the console reader, unless they have decimal commas.
    const bool is_named = layout.header_line > 0;
    if (fitting == 0 || 3 * (fitting + 1) < 2 * rows.size() || (!is_named && commas == 0)) {
        return std::nullopt;
    }
    if (points + commas > 0) {
        layout.mark = commas > points ? DecimalMark::comma : DecimalMark::point;
    }
    return layout;
}

}  // namespace

std::optional<TableLayout> find_table_layout(std::string_view text) {
    std::optional<TableLayout> best;
    for (const char separator : {'\t', ';', ','}) {
        const auto layout = try_separator(text, separator);
        if (layout && (!best || (best->header_line == 0 && layout->header_line > 0))) {
            best = layout;
        }
    }
    return best;
}

}  // namespace twinrun
