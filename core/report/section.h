#pragma once

// One titled part of an answer's evidence, which each kind of report lays out in its own way.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace twinrun {

struct TextTable {
    using Row = std::vector<std::string>;

    Row headings;
    std::vector<Row> rows;  ///< Each has a cell for each heading.
    /// The last so many columns quote the program, so a word there names no step or module.
    std::size_t quoted_columns = 0;
};

struct Section {
    /// Source code keeps its spaces, and is shown without links.
    enum class Form : std::uint8_t { prose, source };

    std::string title;
    std::vector<std::string> lines;
    Form form = Form::prose;
    std::optional<std::size_t> marked;  ///< The line that matters.
    /// If there is a summary, it stands in for the lines until the reader asks for them.
    std::string summary;
    TextTable table;  ///< It stands above the lines.

    [[nodiscard]] bool is_empty() const { return lines.empty() && table.rows.empty(); }
    [[nodiscard]] bool keeps_spaces() const { return form == Form::source || !table.rows.empty(); }

    /// The same with at most that many rows and lines, and a last line that counts the rest.
    [[nodiscard]] Section cut_to(std::size_t most) const;

    /// For a font of fixed width: the table in columns, and ">" before the marked line.
    [[nodiscard]] std::vector<std::string> as_text() const;
};

}  // namespace twinrun
