#pragma once

// A trial is one more run of the program, or one more pair, with a variation. It starts from the
// files that the repeated run started from, and what it writes is dropped. Zooming in, replays,
// controls, copies and the search for a fix are all made of trials.

#include "core/trials/run_group.h"

namespace twinrun {

/// A trial that has begun. Its processes and its files go when it does.
class Trial : Immovable {
public:
    /// Whether the observer is told of its progress and of what it prints.
    enum class Output : bool { hidden, shown };

    /// Whether a comparison is also written to `session()`.
    enum class Session : bool { not_saved, saved };

    /// For one run: its steps as they come.
    [[nodiscard]] RunSource& steps() const { return *runs_.sources().front(); }

    /// For one run: reads the remaining steps. Throws unless the run has completed.
    void finish() const;

    /// Follows a pair to its end, and compares its runs. One run is compared with the baseline's
    /// run A instead. Throws unless each run has completed.
    Results compare(Session session);

    [[nodiscard]] const RunGroup& runs() const { return runs_; }
    [[nodiscard]] std::filesystem::path session() const { return folder_.draft(); }
    [[nodiscard]] std::filesystem::path journal(std::size_t run) const;

private:
    friend Trial run_trial(const Baseline& baseline, Runs runs, const Variation& variation,
                           Output output);

    Trial(const Baseline& baseline, Runs runs, const Variation& variation, Output output);

    const Baseline* baseline_;
    bool is_pair_;
    Workspace folder_;
    RunGroup runs_;
};

/// Starts those of the baseline's runs again. Throws if they do not start, or if the user's files
/// could not be kept safe from them.
Trial run_trial(const Baseline& baseline, Runs runs, const Variation& variation,
                Trial::Output output = Trial::Output::hidden);

/// Throws, with the reason, if no trial of these runs can be made on this machine.
void require_safe_trials(const RecordRequest& request);

/// For work that is worth going on without. Returns what it has thrown, or an empty text. If the
/// user has stopped it, that is thrown on.
std::string failure_of(const std::function<void()>& work);

/// A sentence for a report, from what a trial has thrown.
std::string why_not_made(const Error& error);

}  // namespace twinrun
