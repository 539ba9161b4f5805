#pragma once

// The window's long work, ready to hand to a JobRunner.

#include "core/launch/observer.h"
#include "ui/panels/run_form.h"
#include "ui/session_view.h"

namespace twinrun::ui {

using SessionJob = std::function<OpenSession(const Observer&)>;

/// Records twins into a new file in `folder`.
SessionJob run_job(Setup setup, std::filesystem::path folder);

/// Opens one session, or compares two recordings into a new file in `folder`.
SessionJob open_job(std::vector<std::filesystem::path> files, std::filesystem::path folder);

/// Opens sessions for the growth plot.
std::function<std::vector<OpenSession>(const Observer&)> growth_job(
    std::vector<std::filesystem::path> files);

/// Unpacks the sample session that is built into the program, and opens it.
SessionJob sample_job(std::filesystem::path folder);

/// Copies a session, and opens the copy.
SessionJob save_job(std::filesystem::path session, std::filesystem::path destination);

}  // namespace twinrun::ui
