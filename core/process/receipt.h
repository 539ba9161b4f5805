#pragma once

#include <filesystem>
#include <string>

namespace twinrun {

/// Call this before exec. Creates a file that the new program's probe removes when it loads, and
/// starts a watcher that prints `complaint` if the program ends while the file is still there.
std::filesystem::path await_receipt(const std::string& complaint);

}  // namespace twinrun
