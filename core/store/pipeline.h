#pragma once

#include <filesystem>
#include <span>

#include "core/store/observer.h"

namespace twinrun {

/// Reads one run or two in lockstep, compares them and, unless `session` is empty, writes them
/// there. Live runs, journals and stored runs all go through here, and have their secrets masked.
/// With `stop_after`, it reads only so many more steps once their layers differ, and leaves the
/// sources unfinished.
Results run_pipeline(std::span<RunSource* const> sources, const std::filesystem::path& session,
                     const std::function<void(const Results&)>& on_progress,
                     std::optional<std::int64_t> stop_after = {});

/// An `on_progress` that reports nothing, and throws `Stopped` once the observer wants that.
std::function<void(const Results&)> stopping_when_asked(const Observer& observer);

/// `run_pipeline` for runs that are over. The session is published unless `output` is empty. Before
/// that, `extend` may add to the results and to the session's draft, if there is one.
Outcome run_stored(std::span<const std::unique_ptr<RunSource>> runs,
                   const std::filesystem::path& output, const Observer& observer,
                   const std::function<void(Results&, const std::filesystem::path&)>& extend = {},
                   std::optional<std::int64_t> stop_after = {});

}  // namespace twinrun
