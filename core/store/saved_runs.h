#pragma once

#include "core/pipeline/pipeline.h"

namespace twinrun {

class SessionWriter;

/// `run_pipeline` for runs that are over. The session is published unless `output` is empty. Before
/// that, `extend` may add to the results and to the session's draft, if there is one.
Outcome run_stored(std::span<const std::unique_ptr<RunSource>> runs,
                   const std::filesystem::path& output, const Observer& observer,
                   const std::function<void(Results&, const std::filesystem::path&)>& extend = {},
                   std::optional<std::int64_t> stop_after = {},
                   const CompareOutputs& compare_outputs = {});

/// Saves the results of two logs or checkpoints, unless `output` is empty. `add_contents` writes
/// what the results do not hold.
Outcome save_compared(
    Results results, const std::filesystem::path& output,
    const std::function<void(SessionWriter&)>& add_contents = [](SessionWriter&) {});

}  // namespace twinrun
