#pragma once

#include <array>
#include <string>

#include "core/logs/console/line_scanner.h"

namespace twinrun {

/// Most lines of a log differ from an earlier one only in their digits. Such a line has its fields
/// in the same places, and only its numbers need to be read.
class LineShapes {
public:
    /// Has the same result as `LineScanner::scan`, but replaces the contents of `fields`.
    bool scan(std::string_view line, std::vector<LineField>& fields);

private:
    struct Shape {
        std::optional<std::string> text;  ///< The line with 0 for each digit, if it may be reused.
        std::string line;                 ///< What the fields point into.
        std::vector<LineField> fields;
    };

    std::array<Shape, 256> shapes_;
    std::string text_;
};

}  // namespace twinrun
