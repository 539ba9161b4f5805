#pragma once

#include <array>

#include "core/logs/console/line_scanner.h"

namespace twinrun {

/// Most lines of a log differ from an earlier one only in their digits. Such a line has its fields
/// in the same places, and only its numbers need to be read.
class LineShapes {
public:
    /// Gives what `LineScanner::scan` would give.
    bool scan(std::string_view line, std::vector<Field>& fields);

private:
    struct Shape {
        std::string text;            ///< With 0 for every digit.
        const char* line = nullptr;  ///< What the fields point into.
        std::vector<Field> fields;
    };

    static bool refill(Shape& shape, std::string_view line);

    std::array<Shape, 256> shapes_;
    std::string text_;
};

}  // namespace twinrun
