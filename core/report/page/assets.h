#pragma once

// The build puts the text of these files into the program.

#include <string_view>

namespace twinrun::page {

extern const std::string_view style;   ///< dygraphs' and report.css.
extern const std::string_view script;  ///< dygraphs and report.js.

}  // namespace twinrun::page
