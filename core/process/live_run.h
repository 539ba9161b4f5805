#pragma once

#include "core/private_files/supervisor.h"
#include "core/process/guard.h"
#include "core/process/run_output.h"
#include "core/process/run_request.h"
#include "core/process/warning_signals.h"
#include "core/trace/run.h"

namespace twinrun {

/// How a run passes on the lines that it prints, and learns that it is to stop.
struct RunObserver {
    std::function<void(const std::string& line)> on_output = [](const std::string&) {};
    std::function<bool()> should_stop;
};

/// Starts a probed program and follows its journals while it runs.
class LiveRun final : public RunSource {
public:
    /// The program's output is kept beside the journal that `settings` ask for. Without `files`,
    /// which must outlive this, the program writes to the real files.
    LiveRun(RunRequest request, const ProbeSettings& settings, std::size_t run,
            const PrivateFiles* files, RunObserver observer);
    ~LiveRun() override;

    /// Waits for the probe. If the program ends first, its last output is thrown as the error.
    RunInfo info() override;

    /// After a stop or a crash, this still returns every step that was written whole.
    std::optional<Step> next() override;

    /// Waits for the program.
    RunEnd end() override;

    /// Empty while the program still runs.
    ResumePoints resume_points() override;

    /// The file that the program prints to.
    [[nodiscard]] std::filesystem::path log() const;

    [[nodiscard]] pid_t process_id() const { return process_.id(); }

    /// The journals of ranks that have shown up since the reading began. Under `srun`, each node
    /// starts by itself, and one may be minutes behind another.
    [[nodiscard]] std::vector<std::filesystem::path> late_ranks() const;

    /// Goes back to the first step, and takes the late ranks in.
    void rewind();

    /// Always false for a run with a limit on its steps, which may exit with any status once it has
    /// made them. Only `end` can tell whether such a run failed.
    [[nodiscard]] bool has_failed();

private:
    /// Passes on new output and signals, and stops the program if that is wanted. Returns whether
    /// it is over, and so whether its journals are final.
    bool poll();
    void wait_a_moment();
    void wait_for_journals();
    [[noreturn]] void throw_never_started();
    [[nodiscard]] RunEnd judge_end();
    [[nodiscard]] RunEnd failure(const std::string& opening = "");
    void end_descendants() const;

    RunRequest request_;
    std::filesystem::path base_;
    std::size_t run_;
    RunObserver observer_;
    WarningWatch warnings_;
    std::unique_ptr<Guard> guard_;  ///< Our own trainer starts no processes, and needs none.
    bool has_private_files_;
    std::unique_ptr<Supervisor> supervisor_;
    ChildProcess process_;
    RunOutput output_;
    std::vector<std::filesystem::path> journals_;
    std::unique_ptr<RunSource> steps_;
    std::int64_t most_steps_;
    Level level_;
    bool has_made_its_steps_ = false;  ///< Its exit status then does not matter.
    bool stopped_ = false;
};

}  // namespace twinrun
