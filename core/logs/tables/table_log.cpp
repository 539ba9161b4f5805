#include <span>
#include <unordered_map>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/console/labels.h"
#include "core/logs/log_formats.h"
#include "core/logs/tables/csv_rows.h"
#include "core/logs/tables/record_builder.h"

namespace twinrun {
namespace {

bool is_summary(const Cells& cells) {
    const auto first = std::ranges::find_if(cells, std::not_fn(&std::string::empty));
    return is_letter(first->front()) &&
           is_one_of(lower_case(*first), {"total", "totals", "sum", "mean", "average"});
}

class TableReader {
public:
    TableReader(std::string_view text, const TableLayout& layout, const std::string& file)
        : rows_(text, layout.separator),
          layout_(layout),
          records_(file, layout.separator == '\t' ? LogFormat::tsv : LogFormat::csv) {}

    LogTable read() {
        if (layout_.header_line == 0) {
            name_columns(Cells(layout_.width));
        }
        while (rows_.next()) {
            if (rows_.line() < layout_.header_line) {
                read_prose();
            } else if (rows_.line() == layout_.header_line) {
                name_columns(rows_.cells());
            } else {
                read_row();
            }
        }
        return records_.finish();
    }

private:
    void name_columns(const Cells& header) {
        header_ = header;
        fields_.clear();
        std::unordered_map<std::string_view, int> uses;
        for (const std::string_view cell : header) {
            std::string name(
                trimmed(cell.substr(fields_.empty() && cell.starts_with('#') ? 1 : 0)));
            if (name.empty()) {
                name = "column " + std::to_string(fields_.size() + 1);
            } else if (const int count = ++uses[cell]; count > 1) {
                name += "#" + std::to_string(count);
            }
            fields_.push_back(records_.field(name));
        }
    }

    /// Handles a row that is a title, a comment, or the heading of the next run.
    void read_prose() {
        const Cells& cells = rows_.cells();
        records_.builder.mark_break();
        if (const std::string heading = run_heading(cells.front()); !heading.empty()) {
            records_.builder.mark_run(heading);
        } else if (std::ranges::any_of(cells, [&](std::string_view cell) {
                       return rows_.line() > layout_.header_line ? has_digit(cell)
                                                                 : as_number(cell).has_value();
                   })) {
            table().not_understood.add(rows_.line());
        }
    }

    void read_row() {
        const Cells& cells = rows_.cells();
        const auto extra = std::span(cells).subspan(std::min(cells.size(), fields_.size()));
        if ((cells.size() < fields_.size() && cells.size() != layout_.width) ||
            !std::ranges::all_of(extra, &std::string::empty)) {
            skip_uneven_row(cells);
            return;
        }
        if (cells.front().starts_with('#') || is_summary(cells)) {
            read_prose();
            return;
        }
        bool has_number = false;
        for (std::size_t index = 0; index < std::min(cells.size(), fields_.size()); ++index) {
            has_number |= read_cell(index);
        }
        if (has_number) {
            table().unterminated_line =
                rows_.is_unterminated() && !cells.back().empty() ? rows_.line() : 0;
            records_.end_record(rows_.line());
        } else {
            records_.drop_record();
            read_words();
        }
    }

    /// Handles a row without numbers. A restarted logger repeats its header, perhaps reordered.
    void read_words() {
        const Cells& cells = rows_.cells();
        const auto is_known = [&](std::string_view cell) {
            return !cell.empty() && std::ranges::find(header_, cell) != header_.end();
        };
        if (is_known(cells.front()) || is_known(cells.back())) {
            records_.builder.mark_break();
            name_columns(cells);
            layout_.width = cells.size();
        } else {
            read_prose();
        }
    }

    void skip_uneven_row(const Cells& cells) {
        if (std::ranges::none_of(
                cells, [&](auto& cell) { return parse_cell(cell, layout_.mark).has_value(); })) {
            read_words();
        } else if (rows_.is_unterminated() && cells.size() < layout_.width) {
            table().notes.push_back("The last row, on line " + std::to_string(rows_.line()) +
                                    ", is cut off and was skipped.");
        } else {
            table().not_understood.add(rows_.line());
        }
    }

    bool read_cell(std::size_t index) {
        const std::string_view cell = rows_.cells()[index];
        if (cell.empty()) {
            return false;
        }
        if (layout_.mark == DecimalMark::unknown && has_ambiguous_comma(cell)) {
            throw Error(table().location(rows_.line()) + ": the comma in " + std::string(cell) +
                        " may mark decimals or thousands, so save the numbers with decimal points "
                        "and no other separators.");
        }
        const auto number = parse_cell(cell, layout_.mark);
        if (number) {
            records_.add_number(fields_[index], *number,
                                rows_.is_unterminated() && index + 1 == rows_.cells().size());
        } else {
            records_.add_text(fields_[index], cell);
        }
        return number.has_value();
    }

    LogTable& table() { return records_.builder.table; }

    CsvRows rows_;
    TableLayout layout_;
    RecordBuilder records_;
    Cells header_;
    std::vector<RecordBuilder::FieldId> fields_;
};

}  // namespace

LogTable read_table(std::string_view text, const TableLayout& layout, const std::string& file) {
    return TableReader(text, layout, file).read();
}

}  // namespace twinrun
