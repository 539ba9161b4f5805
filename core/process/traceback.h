#pragma once

#include <string>
#include <vector>

namespace twinrun {

/// What a program's last lines say about its failure. Of a Python traceback, that is the frames in
/// the user's own files, and the error. Of other output, it is the last few lines.
std::vector<std::string> last_words(const std::vector<std::string>& output);

}  // namespace twinrun
