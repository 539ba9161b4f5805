#pragma once

// Turns the bytes of a log into plain UTF-8 text.

#include <string>

namespace twinrun {

/// Converts UTF-16 and UTF-32, with or without a byte-order mark. Other bytes are left as they are.
/// Statistical detectors do not suit logs: they have few words to go by, and might give the same
/// series different names in the two runs.
std::string to_utf8(std::string bytes);

/// Makes a log look as it did in the terminal. Colour codes and invisible characters are removed,
/// and look-alike spaces, signs and digits become ASCII. The result is valid UTF-8.
void clean_text(std::string& text);

}  // namespace twinrun
