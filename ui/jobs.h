#pragma once

// The window's long work, ready to hand to a JobRunner.

#include "core/store/observer.h"
#include "core/workflows/export_plan.h"
#include "ui/panels/run_form.h"
#include "ui/session_view.h"

namespace twinrun::ui {

using SessionJob = std::function<OpenSession(const Observer&)>;

/// Records twins into a new file in `folder`.
SessionJob run_job(Setup setup, std::filesystem::path folder);

/// Opens or recovers one session, or compares other files into a new one in `folder`.
SessionJob open_job(std::vector<std::filesystem::path> files, std::filesystem::path folder);

/// Compares the two logs in a text, into a new file in `folder`.
SessionJob paste_job(std::string text, std::filesystem::path folder);

// explain_job and fix_job run the session's program again.

/// Explains a session in place if it lies in `folder`, and otherwise in a copy there.
SessionJob explain_job(OpenSession session, std::filesystem::path folder);
SessionJob fix_job(OpenSession session, std::filesystem::path folder);

/// Opens sessions for the growth plot.
std::function<std::vector<OpenSession>(const Observer&)> growth_job(
    std::vector<std::filesystem::path> files);

/// Unpacks the sample session that is built into the program, and opens it.
SessionJob sample_job(std::filesystem::path folder);

/// Copies a session, and opens the copy.
SessionJob save_job(std::filesystem::path session, std::filesystem::path destination);

/// An export job returns the path that it wrote.
using ExportJob = std::function<std::filesystem::path(const Observer&)>;

ExportJob export_job(ExportPlan plan);
ExportJob reproducer_job(std::filesystem::path session, std::filesystem::path folder);

}  // namespace twinrun::ui
