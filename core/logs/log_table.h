#pragma once

// Every log format is read into a table of sparse columns. Its rows get their steps afterwards.

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/enum_names.h"
#include "core/logs/name_index.h"
#include "core/logs/text/precision_tally.h"

namespace twinrun {

using Row = std::uint32_t;
using LineNumber = std::uint32_t;
using Process = std::uint32_t;  ///< An index into `LogTable::ranks`.

enum class LogFormat : std::uint8_t { console, csv, tsv, json, json_lines, trainer_state, events };

constexpr auto names_of(LogFormat /*tag*/) {
    return enum_names("console text", "CSV", "TSV", "JSON", "JSON Lines", "trainer_state.json",
                      "TensorBoard events");
}

struct Column {
    std::string name;
    std::vector<double> values;
    std::vector<Row> rows;  ///< The row of each value, in ascending order.
    PrecisionTally tally;
    /// No colon or equals sign joined the name to its number, so they may be part of a sentence.
    bool may_be_prose = false;
    bool is_redrawn = false;  ///< From a progress bar, so only the last value of a step counts.

    [[nodiscard]] bool varies() const {
        return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
    }

    /// Keeps only the values whose row is in this group.
    void keep_group(const std::vector<std::uint32_t>& group_of_row, std::uint32_t group);
};

/// Counts the lines that hold numbers but were skipped.
struct SkippedLines {
    std::int64_t count = 0;
    LineNumber first = 0;

    void add(LineNumber line, std::int64_t lines = 1) {
        first = count == 0 ? line : std::min(first, line);
        count += lines;
    }

    /// If there are such lines, adds a sentence that says where `things` were not compared.
    void note(const std::string& things, std::vector<std::string>& notes) const;
};

struct LogTable {
    std::string file;  ///< The file's name in error messages.
    LogFormat format = LogFormat::console;
    std::vector<Column> columns;
    std::vector<LineNumber> lines;   ///< The line of the file that each row came from.
    std::vector<Process> processes;  ///< The process that wrote each row.
    std::vector<std::string> ranks{"0"};
    std::vector<std::uint32_t> runs;               ///< For each row, an index into `run_labels`.
    std::vector<std::string> run_labels{"first"};  ///< The first is for rows above every label.
    std::vector<Row> breaks;  ///< Rows that follow a line of prose, or a header that is repeated.
    SkippedLines not_understood;
    std::vector<std::string> notes;
    std::int64_t last_traceback = 0;   ///< The number of its line, or 0.
    double epoch_length = 0;           ///< The total of a counter such as "10/391".
    LineNumber unterminated_line = 0;  ///< The last line if it has no line end, or else 0.
    bool is_one_run = false;  ///< Forbids splitting the table, even if its steps start again.

    /// Returns "FILE, line N", for the start of an error message.
    [[nodiscard]] std::string location(LineNumber line) const;
};

/// Fills a table row by row, within the limits for logs.
class TableBuilder {
public:
    TableBuilder(std::string file, LogFormat format);

    void begin_row(LineNumber line);

    [[nodiscard]] bool has_room_for(std::string_view name) const;

    /// Adds a value to the current row, and returns its column. A number at the very end of a file
    /// without a line end is skipped if it looks cut off.
    Column& add(std::string_view name, const PrintedNumber& number, bool ends_file = false);

    /// Says which process wrote the current row. Without this call, it is rank 0.
    void set_rank(std::string_view rank);

    /// A run mark and a break both apply to the row that is begun next.
    void mark_run(std::string_view label);
    void mark_break() { table.breaks.push_back(static_cast<Row>(table.lines.size())); }

    /// Throws if a log has more than `limit` things.
    void check_limit(std::size_t count, std::size_t limit, const char* things) const;

    LogTable table;

private:
    NameIndex columns_;
    NameIndex ranks_;
    NameIndex run_labels_;
    std::uint32_t run_ = 0;
    std::size_t value_count_ = 0;
};

}  // namespace twinrun
