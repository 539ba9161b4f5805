#pragma once

// The commands, with their options as they were typed. Each returns its exit status.

#include <optional>
#include <string>
#include <vector>

#include "core/launch/export_plan.h"

namespace twinrun::cli {

constexpr int status_diverged = 1;
constexpr int status_trouble = 2;

struct RecordOptions {
    std::string experiment;
    std::optional<std::vector<std::string>> command;  ///< What follows `--`.
    bool parallel = false;
    std::string output;
    std::string kernels;
    std::string kernels_b;
    std::optional<std::string> schedule_seed;
    std::optional<std::string> steps;
    std::optional<std::string> seed;
    std::optional<std::string> device;
    std::optional<std::string> data;
    std::vector<std::string> assignments;
    std::string tensors = "auto";
    std::optional<std::string> budget;
};

int run_twins(const RecordOptions& options, bool json);
int record_one(const RecordOptions& options);
int compare(const std::vector<std::string>& files, const std::string& output, bool json);
int report(const std::string& session, bool json);
int export_plot(const ExportPlan& plan);
int doctor();
[[noreturn]] void open_window(const std::vector<std::string>& files);

}  // namespace twinrun::cli
