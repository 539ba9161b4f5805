#pragma once

#include "core/outputs/run_outputs.h"
#include "core/process/live_run.h"
#include "core/trials/baseline.h"
#include "core/trials/variation.h"

namespace twinrun {

/// Which of a baseline's runs are started.
enum class Runs : std::uint8_t { a, b, all };

constexpr Runs only_run(std::size_t run) {
    return run == 0 ? Runs::a : Runs::b;
}

/// What becomes of the files that a run writes.
enum class Writes : std::uint8_t {
    real,
    kept,                   ///< They are private, and go beside the session in the end.
    dropped_except_caches,  ///< What it downloads or compiles stays, for the runs after it.
    dropped
};

/// One run, or two that end together: once one fails, the other is stopped. Every run of a
/// diagnosis is started here, the user's own two and each trial.
class RunGroup : Immovable {
public:
    struct Plan {
        Runs runs = Runs::all;
        Writes writes = Writes::dropped;
        std::filesystem::path folder;  ///< For the journals and the private files.
        Observer observer;
    };

    /// Returns once each run has begun to record. If they take turns, run A is over by then.
    RunGroup(const Baseline& baseline, Variation variation, Plan plan);

    /// One fewer than was asked for if run A failed or was stopped before run B began.
    [[nodiscard]] std::span<RunSource* const> sources() const { return sources_; }

    /// Follows the runs to their end, compares them, and writes them to that session. Throws if
    /// they recorded nothing.
    [[nodiscard]] Results record(const std::filesystem::path& session) const;

    /// The sources begin again at their first steps.
    void rewind() const;

    /// Null unless run B has started from the files that run A wrote.
    [[nodiscard]] std::shared_ptr<const PrivateFiles> files_before_b() const;

    /// The layer in which that one writes. Null if it writes the real files.
    [[nodiscard]] std::shared_ptr<const PrivateFiles> files_of(std::size_t started) const {
        return files_[started];
    }

    /// What one of the started runs has printed and written. It must have ended like that.
    [[nodiscard]] RunOutputs outputs_of(std::size_t started, const RunEnd& end) const;

    /// The folder in which that one has taped its inputs, if it was asked to.
    [[nodiscard]] std::filesystem::path tapes_of(std::size_t started) const;

private:
    [[nodiscard]] std::size_t run_of(std::size_t started) const;
    [[nodiscard]] bool has_whole_run_a() const;
    [[nodiscard]] std::filesystem::path copy_requests() const;
    /// Copies run A's files for run B if run A is waiting for that.
    void serve_copy_requests() const;
    [[nodiscard]] std::filesystem::path resume_files() const;
    void start(std::size_t run, std::array<std::int64_t, 2> twins_turn = {});
    void start_in_turn();
    void wait_for_start();
    [[nodiscard]] RunRequest request_for(std::size_t run) const;
    [[nodiscard]] ProbeSettings settings_for(std::size_t run) const;
    [[nodiscard]] std::vector<OutputComparison> compare_what_they_made(
        const Results& compared) const;
    [[nodiscard]] std::filesystem::path layer_of(std::size_t run) const;
    [[nodiscard]] std::shared_ptr<const PrivateFiles> files_for(std::size_t run) const;

    const Baseline* baseline_;
    Variation variation_;
    Plan plan_;
    std::vector<std::shared_ptr<const PrivateFiles>> files_;
    std::vector<std::unique_ptr<LiveRun>> runs_;
    std::vector<RunSource*> sources_;
};

/// Whether a run was stopped, failed or never began.
bool is_cut_short(const Results& results, const RecordRequest& request);

}  // namespace twinrun
