#pragma once

#include "core/logs/text/printed_number.h"

namespace twinrun {

enum class DecimalMark : std::uint8_t { unknown, point, comma };

/// The mark that a cell proves. "1,234" and "1.234" prove none: they may be thousands.
DecimalMark decimal_mark_of(std::string_view cell);

/// Whether the cell is such as "1,234", which means nothing until the decimal mark is known.
bool is_ambiguous(std::string_view cell);

/// A number with either mark, separators between thousands, a unit, or "tensor(…)" around it.
/// `mark` decides only what the cell itself leaves open.
std::optional<PrintedNumber> parse_cell(std::string_view cell, DecimalMark mark);

}  // namespace twinrun
