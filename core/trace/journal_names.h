#pragma once

// A command may start many processes that use PyTorch. Given A.journal, the one that trains writes
// that file, or each rank A.rank0.journal and so on. A process that has not trained, or that finds
// its name taken, writes a spare one, such as A.other1.journal.

#include <filesystem>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// Creates the file. Empty if another process has it.
std::filesystem::path claim_journal(const std::filesystem::path& base, Rank rank);

TWINRUN_ENUM(Spare, other,
             child,      ///< A child of Python's multiprocessing, and so probably a helper.
             unrecorded  ///< Stays empty: the process trains, and cannot be recorded.
);

std::filesystem::path claim_spare_journal(const std::filesystem::path& base, Spare kind);

/// Where the process that reaches the op which is to be replayed writes its results.
std::filesystem::path replay_journal(const std::filesystem::path& base);

struct Journals {
    std::vector<std::filesystem::path> ranks;  ///< One for each rank, or one if there are no ranks.
    std::vector<std::filesystem::path> spares;  ///< The most likely to be the main program's first.
    bool has_unrecorded_training = false;
};

/// Lists the journals that the run has created so far.
Journals find_journals(const std::filesystem::path& base);

}  // namespace twinrun
