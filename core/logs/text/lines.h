#pragma once

#include <optional>

#include "core/logs/log_table.h"

namespace twinrun {

struct Line {
    std::string_view text;
    LineNumber number = 0;
    bool is_unterminated = false;  ///< The text ends here, perhaps in the middle of a number.
};

/// Splits text at line feeds and carriage returns. Only line feeds advance the line number, as a
/// progress bar uses carriage returns to draw the same line again.
class Lines {
public:
    explicit Lines(std::string_view text) : rest_(text) {}

    std::optional<Line> next() {
        if (rest_.empty()) {
            return std::nullopt;
        }
        if (to_line_feed_ == unknown) {
            to_line_feed_ = std::min(rest_.find('\n'), rest_.size());
            ++number_;
        }
        const std::string_view physical = rest_.substr(0, to_line_feed_);
        const std::string_view text = physical.substr(0, physical.find('\r'));
        const bool is_unterminated = text.size() == rest_.size();
        const bool ends_line = text.size() + 1 >= physical.size();
        const std::size_t taken = (ends_line ? physical.size() : text.size()) + 1;
        rest_.remove_prefix(std::min(taken, rest_.size()));
        to_line_feed_ = ends_line ? unknown : to_line_feed_ - taken;
        return Line{text, number_, is_unterminated};
    }

private:
    static constexpr std::size_t unknown = std::string_view::npos;

    std::string_view rest_;
    std::size_t to_line_feed_ = unknown;
    LineNumber number_ = 0;
};

}  // namespace twinrun
