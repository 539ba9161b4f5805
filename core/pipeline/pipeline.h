#pragma once

#include <filesystem>
#include <span>

#include "core/pipeline/observer.h"

namespace twinrun {

/// Compares what two completed runs printed and wrote. It gets the results on their tensors.
using CompareOutputs = std::function<std::vector<OutputComparison>(const Results&)>;

struct PipelineOptions {
    /// Once the runs' layers differ, only so many more steps are read. The sources stay unfinished.
    std::optional<std::int64_t> stop_after;
    CompareOutputs compare_outputs;
    bool keeps_few_equal_tensors = false;  ///< See EqualTensors.
};

/// Reads one run or two in lockstep, compares them and, unless `session` is empty, writes them
/// there. Live runs, journals and stored runs all go through here, and have their secrets masked.
Results run_pipeline(std::span<RunSource* const> sources, const std::filesystem::path& session,
                     const std::function<void(const Results&)>& on_progress,
                     const PipelineOptions& options = {});

/// An `on_progress` that reports nothing, and throws `Stopped` once the observer wants that.
std::function<void(const Results&)> stopping_when_asked(const Observer& observer);

}  // namespace twinrun
