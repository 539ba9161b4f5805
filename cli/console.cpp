#include "cli/console.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

#include "core/base/text.h"
#include "core/process/warning_signals.h"

namespace twinrun::cli {
namespace {

constexpr std::chrono::seconds plain_line_interval{10};

constinit std::atomic<bool> stop_was_asked = false;

/// A signal that was ignored, as under nohup, stays ignored.
void handle_stop_signals(void (*handler)(int)) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal, handler) == SIG_IGN) {
            static_cast<void>(std::signal(signal, SIG_IGN));
        }
    }
}

std::string progress_line(const Results& results) {
    std::string line =
        std::string(results.report ? "" : "run A, ") + "step " + std::to_string(results.steps());
    if (const std::int64_t planned = results.runs.front().info.planned_steps; planned > 0) {
        line += " of " + std::to_string(planned);
    }
    if (results.report) {
        const auto& origins = results.report->origins;
        line += origins.empty() ? ", no difference so far"
                                : ", diverged at step " + std::to_string(origins.front().step);
    }
    return line;
}

}  // namespace

Console::Console()
    : is_terminal_(isatty(STDERR_FILENO) != 0),
      next_plain_line_(std::chrono::steady_clock::now() + plain_line_interval) {
    handle_stop_signals([](int /*signal*/) { stop_was_asked = true; });
    catch_warning_signals();
}

Console::~Console() {
    handle_stop_signals(SIG_DFL);
    clear_line();
}

Observer Console::observer() {
    return {.on_progress = [this](const Results& results) { show_progress(results); },
            .on_output =
                [this](std::size_t run, const std::string& line) {
                    clear_line();
                    std::cerr << run_label(run) + "| " + line + '\n';
                },
            .on_stage =
                [this](const std::string& stage) {
                    clear_line();
                    std::cerr << printable(stage) << (stage.ends_with('.') ? "\n" : ".\n");
                },
            .should_stop = [] { return stop_was_asked.load(); }};
}

void Console::show_progress(const Results& results) {
    if (is_terminal_) {
        clear_line();
        std::cerr << progress_line(results);
        line_is_open_ = true;
    } else if (const auto now = std::chrono::steady_clock::now(); now >= next_plain_line_) {
        std::cerr << progress_line(results) << '\n';
        next_plain_line_ = now + plain_line_interval;
    }
}

void Console::clear_line() {
    if (line_is_open_) {
        std::cerr << "\r\x1b[K";
        line_is_open_ = false;
    }
}

}  // namespace twinrun::cli
