#pragma once

#include "core/process/child_process.h"

namespace twinrun {

/// A small process that waits for the launcher to die, and then kills every process of one run. The
/// kernel does that for the launcher's children, but not for its grandchildren.
class Guard {
public:
    static constexpr const char* option = "--guard";

    /// For the run that has this journal.
    explicit Guard(const std::filesystem::path& journal);

    /// The body of the guard process, `twinrun --guard JOURNAL`.
    static void keep_watch(const std::string& journal);

private:
    ChildProcess process_;
};

}  // namespace twinrun
