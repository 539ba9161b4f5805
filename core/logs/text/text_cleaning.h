#pragma once

#include <string>

namespace twinrun {

/// Makes a log look as it did in the terminal. Colour codes and invisible characters are removed,
/// and look-alike spaces, signs and digits become ASCII. The result is valid UTF-8.
void clean_text(std::string& text);

}  // namespace twinrun
