#pragma once

// Values in console text that are no numbers, and still tell two runs apart.

#include "core/logs/text/printed_number.h"

namespace twinrun {

/// The hash or the name of a data file that follows a label such as "hash" or "file", which ends at
/// `index`. Empty if there is none.
std::string_view find_text_value(std::string_view label, std::string_view line, std::size_t index);

/// A whole number that is the same for equal texts, and for a file in any folder.
PrintedNumber number_for_text(std::string_view text);

}  // namespace twinrun
