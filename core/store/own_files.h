#pragma once

#include <filesystem>

namespace twinrun {

/// Whether an output may take that file's place: it is missing or empty, or is a session or an
/// export that twinrun wrote. This goes by the contents, and never by the name alone.
bool may_be_replaced(const std::filesystem::path& file);

/// A PNG export carries this as its "Software".
constexpr const char* picture_software = "twinrun";

}  // namespace twinrun
