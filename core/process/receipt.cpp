#include "core/process/receipt.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "core/base/error.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// /proc/PID/exe disappears when a process ends, even before its parent has waited for it.
bool has_ended(pid_t process) {
    std::error_code error;
    return fs::read_symlink("/proc/" + std::to_string(process) + "/exe", error).empty() &&
           error == std::errc::no_such_file_or_directory;
}

void watch(pid_t program, const fs::path& receipt, const std::string& complaint) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        static_cast<void>(std::signal(signal, SIG_IGN));  // The watcher outlasts the program.
    }
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    std::error_code ignored;
    while (exists(receipt, ignored) && !has_ended(program)) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    if (remove(receipt, ignored)) {
        std::cerr << complaint + '\n';
    }
}

}  // namespace

fs::path await_receipt(const std::string& complaint) {
    std::string receipt = absolute(fs::temp_directory_path()) / "twinrun-receipt-XXXXXX";
    if (const int file = mkstemp(receipt.data()); file < 0 || close(file) != 0) {
        throw cannot("write", receipt, describe_errno());
    }
    // The watcher is a grandchild, so that the program finds no child that it did not start.
    const pid_t program = getpid();
    const pid_t child = fork();
    if (child == 0) {
        if (fork() == 0) {
            watch(program, receipt, complaint);
        }
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    return receipt;
}

}  // namespace twinrun
