#include "core/logs/tables/csv_rows.h"

#include "core/base/characters.h"
#include "core/base/import_limits.h"

namespace twinrun {

bool CsvRows::next() {
    while (index_ < text_.size()) {
        cells_.clear();
        line_ = next_line_;
        bool is_empty = true;
        char end = separator_;
        while (end == separator_) {
            const std::string_view cell = take_cell();
            is_empty = is_empty && cell.empty();
            // A wider row is refused for its series, and need not be held in full for that.
            if (cells_.size() <= 4 * limits::log_series) {
                cells_.push_back(cell);
            }
            end = character_at(text_, index_++);
        }
        index_ += end == '\r' && character_at(text_, index_) == '\n' ? 1 : 0;
        ++next_line_;
        if (!is_empty) {
            return true;
        }
    }
    return false;
}

/// `open` itself unless the quote is closed at the end of a cell, and soon: a stray one must not
/// swallow the rows below it.
std::size_t CsvRows::closing_quote(std::size_t open) const {
    constexpr std::size_t longest_cell = 1 << 16;
    const std::string_view near = text_.substr(0, open + longest_cell);
    std::size_t close = near.find('"', open + 1);
    while (close != std::string_view::npos && character_at(near, close + 1) == '"') {
        close = near.find('"', close + 2);
    }
    if (close == std::string_view::npos) {
        return open;
    }
    const char next = character_at(text_, close + 1);
    return next == separator_ || next == '\0' || is_space(next) ? close : open;
}

std::string_view CsvRows::take_cell() {
    while (character_at(text_, index_) == ' ') {
        ++index_;
    }
    const std::size_t begin = index_;
    const std::size_t close = character_at(text_, begin) == '"' ? closing_quote(begin) : begin;
    std::size_t end = close;
    while (end < text_.size() && text_[end] != separator_ && text_[end] != '\n' &&
           text_[end] != '\r') {
        ++end;
    }
    index_ = end;
    if (close == begin) {
        return trimmed(text_.substr(begin, end - begin));
    }
    const std::string_view quoted = text_.substr(begin + 1, close - begin - 1);
    next_line_ += static_cast<LineNumber>(std::ranges::count(quoted, '\n'));
    return trimmed(quoted);
}

}  // namespace twinrun
