#include "core/logs/tables/cell_number.h"

#include <string>

#include "core/base/characters.h"

namespace twinrun {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string_view without_sign(std::string_view text) {
    return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

/// The length of the leading digits that `separator` groups in threes, or 0 if there are none.
std::size_t grouped_length(std::string_view text, char separator) {
    const std::size_t first = skip_digits(text, 0);
    if (first == 0 || first > 3 || text.front() == '0') {
        return 0;
    }
    std::size_t end = first;
    while (character_at(text, end) == separator && skip_digits(text, end + 1) == end + 4) {
        end += 4;
    }
    return end == first ? 0 : end;
}

std::string_view without_wrapping(std::string_view cell) {
    if (cell.starts_with("tensor(") && cell.ends_with(')')) {
        return cell.substr(7, cell.find_first_of(",)") - 7);
    }
    const std::size_t last_digit = cell.find_last_of("0123456789");
    const std::string_view suffix = trimmed(cell.substr(last_digit + 1));
    return suffix == "%" || is_unit(suffix) ? cell.substr(0, last_digit + 1) : cell;
}

}  // namespace

std::optional<PrintedNumber> parse_with_mark(std::string_view cell, DecimalMark mark) {
    const std::string_view digits = without_sign(cell);
    std::string text(cell.substr(0, cell.size() - digits.size()));
    const std::size_t grouped =
        std::max(grouped_length(digits, mark == DecimalMark::comma ? '.' : ','),
                 grouped_length(digits, ' '));
    std::ranges::copy_if(digits.substr(0, grouped), std::back_inserter(text), is_digit);
    text += digits.substr(grouped);
    if (const std::size_t comma = text.find(','); mark == DecimalMark::comma && comma != npos) {
        text[comma] = '.';
    }
    return as_number(text);
}

DecimalMark decimal_mark_of(std::string_view cell) {
    cell = without_sign(cell);
    const std::size_t last = cell.find_last_of(".,");
    if (last == npos) {
        return DecimalMark::unknown;
    }
    const bool is_point = cell[last] == '.';
    const DecimalMark decimal = is_point ? DecimalMark::point : DecimalMark::comma;
    if (grouped_length(cell, cell[last]) != cell.size()) {
        return parse_with_mark(cell, decimal) ? decimal : DecimalMark::unknown;
    }
    const DecimalMark other = is_point ? DecimalMark::comma : DecimalMark::point;
    return cell.find(cell[last]) == last ? DecimalMark::unknown : other;
}

bool has_ambiguous_comma(std::string_view cell) {
    cell = without_sign(cell);
    return cell.size() <= 7 && !cell.empty() && grouped_length(cell, ',') == cell.size();
}

std::optional<PrintedNumber> parse_cell(std::string_view cell, DecimalMark mark) {
    if (mark != DecimalMark::comma || !has_text(cell, ".")) {
        if (const auto number = as_number(cell)) {
            return number;
        }
    }
    if (!has_digit(cell) && !cell.starts_with("tensor(")) {
        return std::nullopt;
    }
    cell = without_wrapping(cell);
    const DecimalMark own = decimal_mark_of(cell);
    return parse_with_mark(cell, own == DecimalMark::unknown ? mark : own);
}

}  // namespace twinrun
