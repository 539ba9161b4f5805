#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// One fact about how a run was set up.
struct Setting {
    std::string name;
    std::string value;
    bool picks_kernels = false;  ///< It can change an op's result for the same inputs.

    bool operator==(const Setting&) const = default;
};

enum class RunKind : std::uint8_t {
    recording,
    log,        ///< Series of numbers, and no ops or layers.
    checkpoint  ///< One step that has nothing but tensors.
};
constexpr auto names_of(RunKind /*tag*/) {
    return enum_names("recording", "log", "checkpoint");
}

struct RunInfo {
    std::vector<std::string> command;
    std::vector<Setting> settings;
    std::uint64_t schedule_seed = 0;  ///< Fresh for each run, and so no set-up difference.
    std::int64_t planned_steps = 0;   ///< 0 if unknown.
    std::vector<Rank> ranks;  ///< Those that this recording holds; none unless it is distributed.
    std::int32_t world_size = 1;
    std::int32_t ranks_on_node = 1;  ///< How many journals the launcher waits for.
    RunKind kind = RunKind::recording;

    bool operator==(const RunInfo&) const = default;
};

enum class Ending : std::uint8_t { completed, stopped, failed };
constexpr auto names_of(Ending /*tag*/) {
    return enum_names("completed", "stopped", "failed");
}

struct RunEnd {
    Ending ending = Ending::completed;
    std::string message;  ///< Why it failed or, if it completed, what its recording leaves out.

    bool operator==(const RunEnd&) const = default;
};

/// A run read step by step, whether it is still going, in a journal or in a session.
class RunSource {
public:
    RunSource() = default;
    RunSource(const RunSource&) = delete;
    RunSource& operator=(const RunSource&) = delete;
    virtual ~RunSource() = default;

    virtual RunInfo info() = 0;

    /// Waits for the step if need be. Empty once the run is over.
    virtual std::optional<Step> next() = 0;

    /// Once `next` has come back empty.
    virtual RunEnd end() = 0;

    /// For each step, if the whole run is at hand: where a resumed twin looks for its place.
    virtual std::vector<Hash> starting_weights() { return {}; }
};

}  // namespace twinrun
