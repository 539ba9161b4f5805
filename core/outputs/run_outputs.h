#pragma once

// Compares all that two runs printed and wrote.

#include "core/pipeline/observer.h"

namespace twinrun {

struct RunOutputs {
    std::string printed;
    bool is_cut = false;  ///< Only the last lines that it printed are known.
    /// Holds what the run wrote, under its full path. Empty if that is not known.
    std::filesystem::path root;
    std::int64_t process = 0;
};

struct OutputPair {
    std::array<RunOutputs, 2> runs;
    std::filesystem::path launch_folder = "/";
    bool b_saw_what_a_wrote = false;
};

/// `compared` has the report on their tensors. What differs comes first.
std::vector<OutputComparison> compare_outputs(OutputPair outputs, const Results& compared,
                                              const Observer& observer);

/// Finds a number that differs in otherwise matching lines of two logs whose series are equal.
/// Returns nothing if the logs cannot be compared line by line.
std::vector<OutputComparison> compare_log_lines(const std::array<std::filesystem::path, 2>& files,
                                                const Results& compared);

}  // namespace twinrun
