#pragma once

#include "core/analysis/fix/remedy.h"
#include "core/trials/record_request.h"

namespace twinrun {

/// What the probe records of a run. By default that is every op, and no tensor in full.
struct WhatToRecord {
    TensorSettings tensors{TensorPolicy::none};
    LevelSettings levels;
    std::optional<StepRange> sketched_steps;
    std::array<std::optional<OpAddress>, 2> kept_ops;  ///< For run A and run B.
    ReplayTarget replay;
    bool only_times = false;
    bool tapes_inputs = false;
    bool follows_identities = false;  ///< See InputSettings for these two.
    bool follows_variables = false;
    /// A pair is followed for so many steps after it has parted, and no further.
    std::optional<std::int64_t> stop_after;
};

/// Most bugs show at once, so runs that may differ by rounding sketch every op of their first
/// steps, and need not be run again. In a program that does not train, step 1 is what it does with
/// its result.
constexpr StepRange first_sketched_steps{0, 1};

/// How a trial differs from the run that it repeats.
struct Variation {
    // These change what the program computes.
    KernelPlan kernels;  ///< They override the run's own.
    Environment variables;
    std::vector<Edit> edits;
    /// For an input's key: the tapes of the earlier run whose values it gets.
    std::map<std::string, std::filesystem::path> pins;
    bool has_other_seed = false;  ///< Every seed that the program sets gets its last bit flipped.
    /// Unless it is 0, the run is a control, whose results the probe moves as this seed says.
    std::uint64_t control_seed = 0;
    bool widens = false;  ///< It computes in float32 where the program asks for 16 bits.
    std::optional<GraftSettings> graft;

    /// The order of `shuffled` kernels, in place of the repeated run's. A second run takes the
    /// next.
    std::optional<std::uint64_t> schedule_seed;
    WhatToRecord record;
    std::optional<StepIndex> last_step;  ///< Empty to go as far as the repeated run was asked to.
};

/// Changes nothing, and records what the request asks for.
Variation as_requested(const RecordRequest& request);

/// What it changes of the program, as in "PYTHONHASHSEED=0 and a fixed seed at train.py:9". Every
/// recording of the trial carries this. Empty if the program computes what it would anyway.
std::string label_of(const Variation& variation);

}  // namespace twinrun
