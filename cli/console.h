#pragma once

#include <chrono>

#include "core/pipeline/observer.h"

namespace twinrun::cli {

/// Shows progress and the runs' output on standard error, and turns Ctrl-C into a request to stop.
/// Destroy it before printing a report, because only then does it clear its progress line.
class Console : Immovable {
public:
    Console();
    ~Console();

    Observer observer();

private:
    void show_progress(const Results& results);
    void clear_line();

    bool is_terminal_;
    bool line_is_open_ = false;
    std::chrono::steady_clock::time_point next_plain_line_;
};

}  // namespace twinrun::cli
