#pragma once

#include <string>

namespace twinrun {

/// Converts UTF-16 and UTF-32, with or without a byte-order mark. Other bytes are left as they are.
/// Statistical detectors do not suit logs: they have few words to go by, and might give the same
/// series different names in the two runs.
std::string to_utf8(std::string bytes);

}  // namespace twinrun
