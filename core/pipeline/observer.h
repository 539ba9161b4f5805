#pragma once

#include <filesystem>
#include <functional>

#include "core/results/results.h"

namespace twinrun {

/// How long work reports to whoever started it. All calls come on the thread that does the work.
struct Observer {
    /// After the first step, and then several times a second.
    std::function<void(const Results&)> on_progress = [](const Results&) {};
    /// A line that a run printed.
    std::function<void(std::size_t run, const std::string& line)> on_output =
        [](std::size_t, const std::string&) {};
    /// A sentence on the stage that the work has reached.
    std::function<void(const std::string&)> on_stage = [](const std::string&) {};
    /// From 0 to 1, for work that has no steps.
    std::function<void(double)> on_share_done = [](double) {};
    std::function<bool()> should_stop = [] { return false; };
};

struct Outcome {
    Results results;
    std::filesystem::path session;  ///< Empty if nothing was saved.
    std::string trouble;            ///< Says which trials were asked for and not made.
};

}  // namespace twinrun
