#include "core/process/child_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <thread>

#include "core/base/file.h"
#include "core/base/text.h"

namespace twinrun {
namespace {

/// What execve takes. Built beforehand, because a forked child must not allocate.
class Invocation {
public:
    Invocation(std::vector<std::string> command, Environment additions,
               const std::filesystem::path& folder = {})
        : program_(find_program(command.front(), folder)), command_(std::move(command)) {
        additions.merge(current_environment());
        for (const auto& [name, value] : additions) {
            variables_.push_back(join({name, value}, "="));
        }
        command_pointers_ = pointers_to(command_);
        variable_pointers_ = pointers_to(variables_);
    }

    void execute() const {
        execve(program_.c_str(), command_pointers_.data(), variable_pointers_.data());
    }

    [[noreturn]] void throw_cannot_start() const {
        throw Error("Cannot start " + command_.front() + ": " + describe_errno(errno) + ".");
    }

private:
    static std::vector<char*> pointers_to(std::vector<std::string>& strings) {
        std::vector<char*> pointers;
        pointers.reserve(strings.size() + 1);
        for (std::string& text : strings) {
            pointers.push_back(text.data());
        }
        pointers.push_back(nullptr);
        return pointers;
    }

    std::filesystem::path program_;
    std::vector<std::string> command_;
    std::vector<std::string> variables_;
    std::vector<char*> command_pointers_;
    std::vector<char*> variable_pointers_;
};

}  // namespace

std::string ChildProcess::Exit::describe() const {
    if (signal == 0) {
        return "exited with status " + std::to_string(status);
    }
    const char* const name = sigabbrev_np(signal);
    return "was ended by " + (name != nullptr ? "SIG" + std::string(name) : "a signal");
}

ChildProcess::ChildProcess(std::vector<std::string> command, const Environment& additions,
                           const std::filesystem::path& output, const std::filesystem::path& folder,
                           int signal_when_orphaned) {
    const Invocation invocation(std::move(command), additions, folder);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, signal_when_orphaned);
    const File nothing = open_file("/dev/null", "rb");
    const int input_descriptor = fileno(nothing.get());
    const File log = output.empty() ? nullptr : open_file(output, "wb");
    const int log_descriptor = log ? fileno(log.get()) : -1;
    const pid_t launcher = getpid();
    pid_ = fork();
    if (pid_ < 0) {
        invocation.throw_cannot_start();
    }
    setpgid(pid_, 0);  // In both processes, since either may run first.
    if (pid_ == 0) {
        pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
        prctl(PR_SET_PDEATHSIG, signal_when_orphaned);
        // Until execve the launcher's handlers are still in place, and would swallow a stop.
        static_cast<void>(std::signal(SIGTERM, SIG_DFL));
        if (log_descriptor >= 0) {
            dup2(log_descriptor, STDOUT_FILENO);
            dup2(log_descriptor, STDERR_FILENO);
        }
        dup2(input_descriptor, STDIN_FILENO);
        if (getppid() == launcher && (folder.empty() || chdir(folder.c_str()) == 0)) {
            invocation.execute();
        }
        _exit(127);
    }
}

ChildProcess::~ChildProcess() {
    if (!exit_) {
        kill(-pid_, SIGKILL);
        wait();
    }
}

void ChildProcess::reap(int options) {
    int status = 0;
    const pid_t reaped = waitpid(pid_, &status, options);
    if (reaped == pid_) {
        exit_ = WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{WEXITSTATUS(status)};
    } else if (reaped < 0 && errno != EINTR) {
        exit_ = Exit{};  // SIGCHLD is ignored here, so the system kept no status.
    }
}

std::optional<ChildProcess::Exit> ChildProcess::poll() {
    if (!exit_) {
        reap(WNOHANG);
    }
    return exit_;
}

ChildProcess::Exit ChildProcess::wait() {
    while (!exit_) {
        reap(0);
    }
    return *exit_;
}

void ChildProcess::stop() {
    using namespace std::chrono_literals;
    if (poll()) {
        return;
    }
    kill(-pid_, SIGTERM);
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (!poll()) {
        if (std::chrono::steady_clock::now() > deadline) {
            kill(-pid_, SIGKILL);
        }
        std::this_thread::sleep_for(2ms);
    }
}

std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder) {
    const bool is_path = name.find('/') != std::string::npos;
    for (const std::string& place :
         is_path ? std::vector<std::string>{""} : split(current_environment()["PATH"], ':')) {
        std::error_code ignored;
        auto program = absolute(folder / place / name, ignored);
        if (is_regular_file(program, ignored) && access(program.c_str(), X_OK) == 0) {
            return program;
        }
    }
    throw Error(
        "There is no program '" + name + "'" + (is_path ? " that can be run" : " on the PATH") +
        (name.ends_with(".py") ? "; put its Python in front, as in `python " + name + "`." : "."));
}

void kill_processes_with(const std::string& variable, const std::string& value) {
    const std::string wanted = variable + "=" + value;
    // Again while any is found, since one may have forked meanwhile.
    for (int found = 1, rounds = 0; found > 0 && rounds < 100; ++rounds) {
        found = 0;
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
            const auto pid = parse_number<pid_t>(entry.path().filename().string());
            std::ifstream variables(pid ? entry.path() / "environ" : "");
            for (std::string text; pid && std::getline(variables, text, '\0');) {
                found += text == wanted && kill(*pid, SIGKILL) == 0 ? 1 : 0;
            }
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(found > 0 ? 5 : 0));
    }
}

void replace_this_process(std::vector<std::string> command, const Environment& additions) {
    const Invocation invocation(std::move(command), additions);
    invocation.execute();
    invocation.throw_cannot_start();
}

}  // namespace twinrun
