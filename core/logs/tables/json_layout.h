#pragma once

#include <cstdint>
#include <string_view>

namespace twinrun {

enum class JsonLayout : std::uint8_t {
    none,
    lines,     ///< An object on most lines.
    documents  ///< One value, or several that each take many lines.
};

/// Returns `none` for Python dicts, and for console text that only starts with some JSON.
JsonLayout find_json_layout(std::string_view text);

/// Where the first value starts, after any comment or code fence.
std::size_t first_json_value(std::string_view text);

/// The length of the object or array that the text starts with, or 0 if it is not closed.
/// simdjson cannot tell this: one unpaired quote in the text after the value makes it fail.
std::size_t json_value_length(std::string_view text);

}  // namespace twinrun
