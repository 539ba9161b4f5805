#pragma once

// Hashes and file names in console text are not numbers, but they can still tell two runs apart.

#include "core/logs/text/printed_number.h"

namespace twinrun {

/// Returns the hash or data file name after a label such as "hash" or "file", or an empty view.
/// `index` is where the label ends.
std::string_view find_text_value(std::string_view label, std::string_view line, std::size_t index);

/// Encodes a text as a whole number, so that a series can hold it. A file's folder is ignored.
PrintedNumber number_for_text(std::string_view text);

}  // namespace twinrun
