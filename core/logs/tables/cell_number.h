#pragma once

#include <cstdint>

#include "core/logs/text/printed_number.h"

namespace twinrun {

enum class DecimalMark : std::uint8_t { unknown, point, comma };

/// Returns `unknown` for a cell such as "1,234" or "1.234", whose mark may separate thousands.
DecimalMark decimal_mark_of(std::string_view cell);

/// Whether the cell is like "1,234", which cannot be read until the decimal mark is known.
bool has_ambiguous_comma(std::string_view cell);

/// Reads a number that may have separators between thousands, a unit, or "tensor(…)" around it.
/// `mark` is used only if the cell itself does not show which decimal mark it has.
std::optional<PrintedNumber> parse_cell(std::string_view cell, DecimalMark mark);

std::optional<PrintedNumber> parse_with_mark(std::string_view cell, DecimalMark mark);

}  // namespace twinrun
