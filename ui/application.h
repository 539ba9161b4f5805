#pragma once

#include <filesystem>

namespace twinrun::ui {

/// Sets the application's name, version and icon. Call it once the QApplication exists.
void set_up_application();

/// Use this when running offscreen, where Qt warns about a desktop that it does not need.
void silence_platform_warnings();

/// Where the window saves what it records.
std::filesystem::path default_sessions_folder();

/// Where the window keeps its layout, its theme and the list of recent sessions.
std::filesystem::path default_settings_file();

}  // namespace twinrun::ui
