#pragma once

// The window's long work. Bind all arguments but the observer, and hand the result to a JobRunner.

#include "core/pipeline/observer.h"
#include "core/workflows/export/export_plan.h"
#include "ui/panels/run_form.h"
#include "ui/session_view.h"

namespace twinrun::ui {

using SessionJob = std::function<OpenSession(const Observer&)>;

/// Records both runs into a new file in `folder`.
OpenSession run_job(const Setup& setup, const SecretValues& secrets,
                    const std::filesystem::path& folder, const Observer& observer);

/// Opens or recovers one session, or compares other files into a new one in `folder`.
OpenSession open_job(const std::vector<std::filesystem::path>& files,
                     const std::filesystem::path& folder, const Observer& observer);

/// Compares the two logs in a text, into a new file in `folder`.
OpenSession paste_job(const std::string& text, const std::filesystem::path& folder,
                      const Observer& observer);

// explain_job, weigh_job and fix_job run the session's program again. `secrets` has what was
// masked in its command.

/// These two add to a session in place if it lies in `folder`, and otherwise in a copy there.
OpenSession explain_job(const OpenSession& session, const SecretValues& secrets,
                        const std::filesystem::path& folder, const Observer& observer);
OpenSession weigh_job(const OpenSession& session, const SecretValues& secrets,
                      const std::filesystem::path& folder, const Observer& observer);

OpenSession fix_job(const OpenSession& session, const SecretValues& secrets,
                    const std::filesystem::path& folder, const Observer& observer);

/// Opens sessions for the growth plot. Throws if one has nothing to plot.
std::vector<OpenSession> growth_job(const std::vector<std::filesystem::path>& files,
                                    const Observer& observer);

/// Unpacks the sample session that is built into the program, and opens it.
OpenSession sample_job(const std::filesystem::path& folder, const Observer& observer);

/// Copies a session, and opens the copy.
OpenSession save_job(const std::filesystem::path& session, const std::filesystem::path& destination,
                     const Observer& observer);

/// An export job returns the path that it wrote.
using ExportJob = std::function<std::filesystem::path(const Observer&)>;

std::filesystem::path export_job(const ExportPlan& plan, const Observer& observer);
std::filesystem::path reproducer_job(const std::filesystem::path& session,
                                     const std::filesystem::path& folder, const Observer& observer);

}  // namespace twinrun::ui
