#pragma once

// Processes are started with fork and execve. Boost.Process 1.74 can end a child with its parent
// only through a hook in which we would make the same calls, and it cannot find descendants that
// leave their process group.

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
    /// empty. Its input is /dev/null: reading a terminal would stop it, and the second run would
    /// find a pipe empty. It gets `signal_when_orphaned` if this thread ends. Unless that is
    /// SIGKILL, all signals start out blocked, so that the program can wait for that one. A
    /// `supervisor` redirects the file calls of the program and its descendants.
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

    /// Empty while the program runs. If it waits for input from the terminal, it is killed.
    std::optional<Exit> poll();
    Exit wait();

    /// Signals the program but not its process group. Does nothing once it has ended.
    void send(int signal);

    /// Sends SIGTERM, and SIGKILL if the program is still there after two seconds.
    void stop();

    [[nodiscard]] pid_t id() const { return pid_; }

private:
    void reap(int options);

    pid_t pid_ = 0;
    std::optional<Exit> exit_;
};

/// Finds a program as a shell in that folder would. Throws if there is none.
std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder);

/// Kills every process that has this variable and value. Only our descendants may have that pair.
void kill_processes_with(const std::string& variable, const std::string& value);

/// Replaces this process with the command. Returns only by throwing.
[[noreturn]] void replace_this_process(std::vector<std::string> command,
                                       const Environment& additions);

}  // namespace twinrun
