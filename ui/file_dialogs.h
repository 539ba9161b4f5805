#pragma once

// Each function opens a dialog and returns at once. `then` is called if the user chooses something.

#include <filesystem>
#include <functional>
#include <vector>

#include "core/workflows/export/export_plan.h"

class QString;
class QWidget;

namespace twinrun::ui {

using PathHandler = std::function<void(const std::filesystem::path&)>;
using FilesHandler = std::function<void(const std::vector<std::filesystem::path>&)>;

/// Asks for a session, or for one or two logs, checkpoints or recordings to compare.
void ask_for_runs(QWidget* parent, const std::filesystem::path& folder, const FilesHandler& then);
void ask_for_sessions(QWidget* parent, const QString& title, const std::filesystem::path& folder,
                      const FilesHandler& then);
void ask_for_folder(QWidget* parent, const QString& title, const PathHandler& then);
void ask_where_to_save(QWidget* parent, const std::string& name, const PathHandler& then);

/// Asks for the name of a folder that is yet to be made.
void ask_for_new_folder(QWidget* parent, const std::filesystem::path& suggestion,
                        const PathHandler& then);

/// Asks for an HTML or a Markdown file.
void ask_where_to_report(QWidget* parent, const std::filesystem::path& session,
                         const PathHandler& then);

/// Asks for the output file, the size and, if the plan is zoomed in, whether to keep to that.
void ask_how_to_export(QWidget* parent, ExportPlan plan,
                       std::function<void(const ExportPlan&)> then);

/// Shows the folder in the desktop's file manager. It opens no file, which a desktop might run.
void open_folder(const std::filesystem::path& folder);

}  // namespace twinrun::ui
