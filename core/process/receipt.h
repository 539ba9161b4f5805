#pragma once

#include <filesystem>
#include <string>

namespace twinrun {

/// For a process that is about to become another program. Makes a file for that program's probe to
/// remove, and leaves a process behind that prints `complaint` if the program ends before that.
std::filesystem::path await_receipt(const std::string& complaint);

}  // namespace twinrun
