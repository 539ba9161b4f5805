#pragma once

#include "core/process/run_request.h"
#include "core/secrets/secrets.h"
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

    bool is_in_place = false;  ///< The user's own runs write the real files. Trials never do.
    /// Run B starts from the files as run A left them, as a resume needs, if they take turns.
    bool b_sees_what_a_wrote = false;
    /// Run B sees those files as they were when run A had saved its first checkpoint.
    bool resumes = false;
    std::string against;  ///< Run A sees the tracked files of this git revision, if one is named.

    // The trials, which are made once both runs have completed.
    bool allows_rounding = false;
    bool zooms = true;  ///< They are run again, for the ops, the values and the cause.
    bool explains = false;
    bool times_the_fix = false;  ///< Four more runs measure what a step costs with it.
    std::int64_t copies = 2;     ///< Counts A and B too. The others are set up like run A.
    /// A recording that is meant to differ, for scale. Without one, more than two copies bring a
    /// run with another seed.
    std::filesystem::path reference;

    /// Makes run B go on from run A's first checkpoint.
    void resume() { resumes = b_sees_what_a_wrote = takes_turns = true; }

    /// Makes run A see that git revision. Throws if the rest of the request rules that out.
    void compare_with(std::string revision);

    /// Whether the commands differ only in variables that pick kernels. Run B then starts from the
    /// same files as run A, or a program would number its logs on, or resume.
    [[nodiscard]] bool stands_for_two_machines() const;

    [[nodiscard]] bool searches_for_causes() const {
        return runs.size() == 2 && runs.front().is_users_own && zooms && !allows_rounding &&
               against.empty();
    }
};

/// The two runs of a built-in experiment.
RecordRequest experiment_request(const TrainingPlan& plan, const std::vector<KernelPlan>& kernels,
                                 std::int64_t copies);

/// The same for the user's own commands, which take turns. If the programs differ, run B sees what
/// run A wrote.
RecordRequest script_request(std::vector<RunRequest> runs, std::int64_t steps, std::int64_t copies);

/// Whether they are recordings of one known command, or of two that started in one folder.
bool can_run_again(const std::vector<RunOverview>& runs);

/// Runs a session's program again, as far as the session says how; the environment is this
/// process's. A session may come from anyone: let the user see both commands before they
/// run. `secrets` has what was masked in that command. Throws if it cannot be run here.
RecordRequest request_from(const std::vector<RunOverview>& runs, const SecretValues& secrets,
                           std::int64_t copies = 2);

}  // namespace twinrun
