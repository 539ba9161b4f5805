#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/scope.h"
#include "core/plan/probe_settings.h"

namespace twinrun {

class Supervisor;

/// A program in a process group of its own, so that Ctrl-C reaches the launcher alone. It is killed
/// when this object, or the thread that made it, goes away.
class ChildProcess : Immovable {
public:
    /// `additions` are added to this process's environment. Standard output and error go to the
    /// file `output`, which unlike a pipe never makes the child wait, or are inherited if it is
    /// empty. It reads nothing: a terminal would stop it, and its twin would find a pipe empty.
    /// It gets `signal_when_orphaned` if this thread ends. Unless that is SIGKILL, all signals
    /// start out blocked, so that the program can wait for that one, and no other ends it.
    /// A `supervisor` answers the calls on files of the program and of all that it starts.
    ChildProcess(std::vector<std::string> command, const Environment& additions,
                 const std::filesystem::path& output = {}, const std::filesystem::path& folder = {},
                 int signal_when_orphaned = SIGKILL, const Supervisor* supervisor = nullptr);
    ~ChildProcess();

    struct Exit {
        int status = 0;
        int signal = 0;

        [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }

        /// As in "exited with status 3".
        [[nodiscard]] std::string describe() const;
    };

    /// Empty while it runs. A program that is stopped for asking the terminal is ended.
    std::optional<Exit> poll();
    Exit wait();

    /// To the program alone, unless it is over.
    void send(int signal);

    /// Sends SIGTERM, and SIGKILL if the program is still there after two seconds.
    void stop();

private:
    void reap(int options);

    pid_t pid_ = 0;
    std::optional<Exit> exit_;
};

/// Finds a program as a shell in that folder would. Throws if there is none.
std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder);

/// Kills every process that was started with this variable, which must be one that a child of this
/// process was given and no other has.
void kill_processes_with(const std::string& variable, const std::string& value);

/// Becomes that program. Returns only by throwing.
[[noreturn]] void replace_this_process(std::vector<std::string> command,
                                       const Environment& additions);

}  // namespace twinrun
