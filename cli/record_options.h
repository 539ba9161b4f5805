#pragma once

#include "core/trials/record_request.h"

namespace twinrun::cli {

/// The options of `run`, `record`, `fix` and `exec`, as they were typed.
struct RecordOptions {
    std::string experiment;
    std::optional<std::vector<std::string>> command;  ///< What follows `--`.
    std::optional<std::string> command_b;
    bool parallel = false;
    bool resumes = false;
    std::optional<std::string> against;
    std::string output;
    std::string kernels;
    std::string kernels_b;
    std::optional<std::string> schedule_seed;
    std::optional<std::string> steps;
    std::optional<std::string> seed;
    std::optional<std::string> device;
    std::optional<std::string> data;
    std::vector<std::string> assignments;
    std::string level = "ops";
    std::optional<std::string> detail;
    std::optional<std::string> stop_after;
    bool skips_zoom = false;
    bool is_in_place = false;
    std::string tensors = "auto";
    std::optional<std::string> budget;
    std::optional<bool> explain;
    bool times_the_fix = false;
    std::optional<std::string> repeats;
    std::string reference;
    bool allows_rounding = false;
};

/// Builds the request for `runs` runs (1 or 2). Throws if the options do not fit together.
RecordRequest request_of(const RecordOptions& options, std::size_t runs);

/// Returns the value of --repeats. Throws if it is out of range.
std::int64_t repeats_of(const RecordOptions& options, std::int64_t by_default);

/// Returns the bytes in a size such as "512KiB" or "1.5GB". A number without a unit is in MiB.
std::uint64_t parse_budget(std::string_view text);

}  // namespace twinrun::cli
