#pragma once

// What every log format is read into: sparse columns, whose rows have no step numbers yet.

#include <functional>
#include <string>
#include <vector>

#include "core/logs/name_index.h"
#include "core/logs/text/precision_tally.h"

namespace twinrun {

using Row = std::uint32_t;
using LineNumber = std::uint32_t;

struct Column {
    std::string name;
    std::vector<double> values;
    std::vector<Row> rows;  ///< One for each value, and never falling.
    PrecisionTally tally;
    /// Its name is only a word that stood before a number, as words do in any sentence.
    bool may_be_prose = false;
    bool is_redrawn = false;  ///< A step is shown many times, and the last showing counts.
};

/// The rows from here on belong to the run with this label.
struct RunMark {
    Row row = 0;
    std::uint32_t label = 0;
};

/// Lines that were passed over though they hold numbers.
struct SkippedLines {
    std::int64_t count = 0;
    LineNumber first = 0;

    void add(LineNumber line, std::int64_t lines = 1) {
        first = count == 0 ? line : std::min(first, line);
        count += lines;
    }

    /// "line 7", or "3 lines, from line 7 on".
    [[nodiscard]] std::string describe() const;
};

struct LogTable {
    std::string file;  ///< As errors name it.
    std::string format;
    std::vector<Column> columns;
    std::vector<LineNumber> lines;  ///< One for each row.
    std::vector<std::string> run_labels;
    std::vector<RunMark> run_marks;
    std::vector<Row> breaks;  ///< Rows that follow a line of prose, or a header that is repeated.
    SkippedLines not_understood;
    std::vector<std::string> notes;
    double epoch_length = 0;  ///< The total of a counter such as "10/391".
    LineNumber cut_line = 0;  ///< The last, if it has no line end and so may lack values.
    bool is_one_run = false;  ///< Whatever its step numbers do.

    /// "FILE, line N", to open an error.
    [[nodiscard]] std::string place(LineNumber line) const;

    /// Moves the values of rows whose group is not 0 to new columns, unless their name is empty.
    void split_columns(const std::vector<std::size_t>& group_of_row,
                       const std::function<std::string(const Column&, std::size_t group)>& name_of);
};

/// Fills a table row by row, within the limits for logs.
class TableBuilder {
public:
    TableBuilder(std::string file, std::string format);

    void begin_row(LineNumber line);

    /// Makes the column if it is new.
    std::uint32_t column(std::string_view name);
    [[nodiscard]] bool has_room_for(std::string_view name) const;

    void add(std::uint32_t column, const PrintedNumber& number);

    /// For the number in which a file ends with no line end: drops it if it looks cut off.
    void add_last(std::uint32_t column, const PrintedNumber& number);

    /// These two apply to the row that is begun next.
    void mark_run(std::string_view label);
    void mark_break();

    LogTable table;

private:
    [[noreturn]] void throw_too_large(std::size_t limit, const std::string& things) const;

    NameIndex columns_;
    NameIndex run_labels_;
    std::size_t value_count_ = 0;
};

}  // namespace twinrun
