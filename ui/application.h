#pragma once

#include <filesystem>

namespace twinrun::ui {

/// Name, version and icon. Call it once the QApplication exists.
void set_up_application();

/// Offscreen, Qt complains about a desktop that it does not need.
void silence_platform_warnings();

/// Where the window saves what it records.
std::filesystem::path default_sessions_folder();

/// Where it keeps its layout, its theme and the recent sessions.
std::filesystem::path default_settings_file();

}  // namespace twinrun::ui
