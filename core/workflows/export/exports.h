#pragma once

#include "core/pipeline/observer.h"
#include "core/view/session_browser.h"
#include "core/workflows/export/export_plan.h"

namespace twinrun {

/// What a plan asks for, read from its sessions. Throws if they do not hold it. An export may be
/// passed on, so it names no home folder and no listed file.
struct ExportData {
    explicit ExportData(const ExportPlan& plan);

    SessionBrowser browser;
    std::vector<NamedResults> sessions;  ///< The plan's own first.
    LayerMap map;
    Inspection inspection;  ///< For the tensor plot.

    [[nodiscard]] const Results& results() const { return *sessions.front().results; }
};

/// Writes CSV, HTML and Markdown itself, and has twinrun-gui draw pictures offscreen, so that the
/// window and the command line give the same file.
void run_export(const ExportPlan& plan, const Observer& observer);

/// Writes the script and inputs of the session's explained op into a new or empty folder.
void export_reproducer(const std::filesystem::path& session, const std::filesystem::path& folder);

}  // namespace twinrun
