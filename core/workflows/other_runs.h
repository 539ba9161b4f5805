#pragma once

// Further runs, which show whether the distance between runs A and B is typical, and whether it is
// large.

#include "core/trials/baseline.h"

namespace twinrun {

/// Throws if the request names a reference that cannot serve as one.
void check_reference(const RecordRequest& request);

struct OtherTrials {
    std::vector<OtherGrowth> curves;
    /// Set if the runs were identical and a copy was not. That copy is then run B of the
    /// workspace's finished session, and these are its results.
    std::optional<Results> diverged_pair;
    std::string trouble;  ///< Why some runs are missing, if they are.
};

/// Runs the further copies and the reference that were asked for, against run A of the baseline's
/// finished session, whose results are `compared`.
OtherTrials run_others(const Baseline& baseline, const Results& compared);

/// Whether the runs have diverged with losses to compare, and run A's command is known.
bool can_weigh(const Results& results);

/// Runs a copy of a session's run A, and that with another seed. Saves the session with those as
/// `output`, and returns its path. As for `request_from`, let the user see the command first.
std::filesystem::path weigh_session(const std::filesystem::path& session,
                                    const std::filesystem::path& output,
                                    const SecretValues& secrets, const Observer& observer);

}  // namespace twinrun
