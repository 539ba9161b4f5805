#include "core/process/guard.h"

#include <csignal>

#include "core/process/programs.h"

namespace twinrun {
namespace {

/// A signal that no job scheduler sends.
int launcher_has_died() {
    return SIGRTMAX;
}

}  // namespace

Guard::Guard(const std::filesystem::path& journal)
    : process_({command_program(), option, journal}, {}, "/dev/null", {}, launcher_has_died()) {}

void Guard::keep_watch(const std::string& journal) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, launcher_has_died());
    if (int signal = 0; sigwait(&awaited, &signal) == 0) {
        kill_processes_with(ProbeSettings::journal_variable, journal);
    }
}

}  // namespace twinrun
