#pragma once

// Each function runs one command, given its options as typed, and returns the exit status.

#include <string>
#include <vector>

#include "cli/record_options.h"
#include "core/workflows/export/export_plan.h"
#include "core/workflows/stored_runs.h"

namespace twinrun::cli {

constexpr int status_diverged = 1;
constexpr int status_trouble = 2;

struct ReportOptions {
    bool json = false;
    bool strict = false;  ///< An all-clear that leaves anything open counts as trouble.
};

int record_runs(const RecordOptions& options, std::size_t runs, ReportOptions reporting);
int fix(const RecordOptions& options, ReportOptions reporting);
[[noreturn]] void exec(const RecordOptions& options);
int compare(const CompareRequest& request, ReportOptions reporting);
int report(const std::string& session, ReportOptions reporting);
int export_plot(const ExportPlan& plan);
int export_reproducer(const std::string& session, const std::string& folder);
int doctor();
[[noreturn]] void open_window(const std::vector<std::string>& files);

}  // namespace twinrun::cli
