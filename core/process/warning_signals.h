#pragma once

// A scheduler such as SLURM sends SIGUSR1 or SIGUSR2 shortly before it ends a job, so that the
// program can save. They are meant for the user's program, and not for the launcher around it.

#include <array>
#include <csignal>
#include <vector>

namespace twinrun {

constexpr std::array warning_signals{SIGUSR1, SIGUSR2};

/// From now on these signals are counted, and no longer end this process.
void catch_warning_signals();

/// Reports the warning signals that have arrived since this object was made.
class WarningWatch {
public:
    WarningWatch() { take_new(); }

    std::vector<int> take_new();

private:
    std::array<int, warning_signals.size()> seen_{};
};

}  // namespace twinrun
