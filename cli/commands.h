#pragma once

// Each function runs one command, given its options as typed, and returns the exit status.

#include <string>
#include <vector>

#include "cli/record_options.h"
#include "core/workflows/export_plan.h"
#include "core/workflows/stored_runs.h"

namespace twinrun::cli {

constexpr int status_diverged = 1;
constexpr int status_trouble = 2;

int record_runs(const RecordOptions& options, std::size_t runs, bool json);
int fix(const RecordOptions& options, bool json);
[[noreturn]] void exec(const RecordOptions& options);
int compare(const CompareRequest& request, bool json);
int report(const std::string& session, bool json);
int export_plot(const ExportPlan& plan);
int export_reproducer(const std::string& session, const std::string& folder);
int doctor();
[[noreturn]] void open_window(const std::vector<std::string>& files);

}  // namespace twinrun::cli
