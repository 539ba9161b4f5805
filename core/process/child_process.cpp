#include "core/process/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>
#include <fstream>
#include <thread>

#include "core/base/collect.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/private_files/supervisor.h"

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
        throw cannot("start", command_.front(), describe_errno());
    }

private:
    static std::vector<char*> pointers_to(std::vector<std::string>& strings) {
        auto pointers = collect(strings, [](std::string& text) { return text.data(); });
        pointers.push_back(nullptr);
        return pointers;
    }

    std::filesystem::path program_;
    std::vector<std::string> command_;
    std::vector<std::string> variables_;
    std::vector<char*> command_pointers_;
    std::vector<char*> variable_pointers_;
};

std::vector<std::string> read_fields(const std::filesystem::path& path, char separator) {
    std::ifstream file(path);
    std::vector<std::string> fields;
    for (std::string field; std::getline(file, field, separator);) {
        fields.push_back(field);
    }
    return fields;
}

/// For a process whose /proc/PID/environ was empty: whether it is only in the middle of execve.
bool has_hidden_variables(const std::filesystem::path& process) {
    // In proc(5), field 23 is the size of its memory, 27 is set when execve is done, and 50 and 51
    // bound its variables. They are counted from the end, since the program's name may hold spaces.
    const std::vector<std::string> status = read_fields(process / "stat", ' ');
    const auto field = [&](std::size_t number) { return status[status.size() + number - 53]; };
    return status.size() >= 52 && field(23) != "0" &&
           std::ifstream(process / "environ").is_open() &&
           (field(27) == "0" || field(50) != field(51));
}

/// The kernel sends these to a background process that reads the terminal or turns off its echo.
bool asks_the_terminal(int signal) {
    return signal == SIGTTIN || signal == SIGTTOU;
}

}  // namespace

std::string ChildProcess::Exit::describe() const {
    if (signal == 0) {
        return "exited with status " + std::to_string(status);
    }
    if (asks_the_terminal(signal)) {
        return "asked for input at the terminal, such as a password, and a recorded run gets none; "
               "log in beforehand, or pass it in a variable or a file";
    }
    const char* const name = sigabbrev_np(signal);
    return "was ended by " + (name != nullptr ? "SIG" + std::string(name) : "a signal");
}

ChildProcess::ChildProcess(std::vector<std::string> command, const Environment& additions,
                           const std::filesystem::path& output, const std::filesystem::path& folder,
                           int signal_when_orphaned, const Supervisor* supervisor) {
    const Invocation invocation(std::move(command), additions, folder);
    sigset_t blocked;
    sigemptyset(&blocked);
    if (signal_when_orphaned != SIGKILL) {
        sigfillset(&blocked);
    }
    const File nothing = open_file("/dev/null", "rb");
    const int input_descriptor = fileno(nothing.get());
    const File log = output.empty() ? nullptr : open_file(output, "ab");
    const int log_descriptor = log ? fileno(log.get()) : -1;
    const pid_t launcher = getpid();
    // The child's end closes at execve. Waiting for that means that the child watches for the
    // launcher's death by the time this constructor returns.
    std::array<int, 2> has_started{};
    if (pipe2(has_started.data(), O_CLOEXEC) != 0) {
        invocation.throw_cannot_start();
    }
    const File start_signal(fdopen(has_started[0], "r"));
    File childs_end(fdopen(has_started[1], "w"));
    pid_ = fork();
    if (pid_ < 0) {
        invocation.throw_cannot_start();
    }
    setpgid(pid_, 0);  // Parent and child both do this, since either may run first.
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
        if (getppid() == launcher && (folder.empty() || chdir(folder.c_str()) == 0) &&
            (supervisor == nullptr || supervisor->take_on_this_process())) {
            invocation.execute();
        }
        _exit(127);
    }
    childs_end.reset();
    for (char none = 0; read(has_started[0], &none, 1) < 0 && errno == EINTR;) {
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
    const pid_t reaped = waitpid(pid_, &status, options | WUNTRACED);
    if (reaped == pid_ && WIFSTOPPED(status)) {
        if (asks_the_terminal(WSTOPSIG(status))) {
            kill(-pid_, SIGKILL);
            waitpid(pid_, nullptr, 0);
            exit_ = Exit{.signal = WSTOPSIG(status)};
        }
    } else if (reaped == pid_) {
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

void ChildProcess::send(int signal) {
    if (!poll()) {
        kill(pid_, signal);
    }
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
    // A process may fork during a scan, and one that is inside execve shows no variables yet. So
    // the scans go on while they kill a process, or pass over one that is starting.
    for (int unsettled = 1, rounds = 0; unsettled > 0 && rounds < 200; ++rounds) {
        std::this_thread::sleep_for(std::chrono::milliseconds(rounds > 0 ? 5 : 0));
        unsettled = 0;
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
            if (const auto pid = parse_number<pid_t>(entry.path().filename().string())) {
                const std::vector<std::string> variables =
                    read_fields(entry.path() / "environ", '\0');
                const bool is_killed =
                    std::ranges::count(variables, wanted) > 0 && kill(*pid, SIGKILL) == 0;
                unsettled +=
                    is_killed || (variables.empty() && has_hidden_variables(entry.path())) ? 1 : 0;
            }
        }
    }
}

void replace_this_process(std::vector<std::string> command, const Environment& additions) {
    const Invocation invocation(std::move(command), additions);
    invocation.execute();
    invocation.throw_cannot_start();
}

}  // namespace twinrun
