#pragma once

#include "core/process/run_request.h"
#include "core/trace/overview.h"

namespace twinrun {

constexpr int most_copies = 1000;

struct RecordRequest {
    std::vector<RunRequest> runs;                ///< One to record, two to compare.
    std::optional<std::uint64_t> schedule_seed;  ///< Run A's; each further copy takes the next.
    TensorSettings tensors;
    std::filesystem::path output;
    bool takes_turns = false;  ///< Run B starts once run A has ended well.
    std::int64_t steps = 0;    ///< The probe ends each run after so many, unless it is 0.
    LevelSettings levels;
    std::optional<std::int64_t> stop_after;  ///< Steps after the runs part.

    // For a second pair.
    std::optional<std::uint64_t> schedule_seed_b;
    std::array<std::optional<OpAddress>, 2> kept_ops;
    bool keeps_files = false;

    // The follow-up runs, which are made once both twins have completed.
    bool allows_rounding = false;
    bool zooms = true;  ///< Both are run again, for the ops and the values where they part.
    bool explains = false;
    std::int64_t copies = 2;  ///< Counts the twins too. The others are set up like run A.
    /// A run that is meant to differ, for scale: a recording, or else one to make.
    std::filesystem::path reference;
    std::optional<RunRequest> other_seed;
};

/// The twins of a built-in experiment, with another seed for scale if there are more copies.
RecordRequest experiment_request(const TrainingPlan& plan, const std::vector<KernelPlan>& kernels,
                                 std::int64_t copies);

/// The same for the user's own commands, which take turns. The other seed comes of changing every
/// seed that run A's program sets.
RecordRequest script_request(std::vector<RunRequest> runs, std::int64_t steps, std::int64_t copies);

/// Whether they are recordings of one known command.
bool can_run_again(const std::vector<RunOverview>& runs);

/// Runs a session's program again, as far as the session says how; the environment is this
/// process's. A session may come from anyone: let the user see a command of their own before it
/// runs. Throws if it cannot be run here.
RecordRequest request_from(const std::vector<RunOverview>& runs, std::int64_t copies = 2);

}  // namespace twinrun
