#pragma once

#include <filesystem>
#include <span>

#include "core/pipeline/observer.h"

namespace twinrun {

/// Compares what two completed runs printed and wrote. It gets the results on their tensors.
using CompareOutputs = std::function<std::vector<OutputComparison>(const Results&)>;

/// Reads one run or two in lockstep, compares them and, unless `session` is empty, writes them
/// there. Live runs, journals and stored runs all go through here, and have their secrets masked.
/// With `stop_after`, it reads only so many more steps once their layers differ, and leaves the
/// sources unfinished.
Results run_pipeline(std::span<RunSource* const> sources, const std::filesystem::path& session,
                     const std::function<void(const Results&)>& on_progress,
                     std::optional<std::int64_t> stop_after = {},
                     const CompareOutputs& compare_outputs = {});

/// An `on_progress` that reports nothing, and throws `Stopped` once the observer wants that.
std::function<void(const Results&)> stopping_when_asked(const Observer& observer);

}  // namespace twinrun
