#pragma once

#include <string>

namespace twinrun {

/// Turns a text as it was saved into the text that a terminal showed: UTF-8 without a byte-order
/// mark or colour codes, with ASCII for look-alike spaces, signs and digits. Throws if it is
/// binary.
std::string decode_text(std::string bytes, const std::string& file);

}  // namespace twinrun
