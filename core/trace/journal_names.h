#pragma once

// A command may start many processes that use PyTorch. Given A.journal, the one that trains writes
// that file, or each rank A.rank0.journal and so on. A process that makes no step, or that finds
// its name taken, is a bystander: A.other1.journal.

#include <filesystem>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// Creates the file. Empty if another process has it.
std::filesystem::path claim_journal(const std::filesystem::path& base, Rank rank);

std::filesystem::path claim_bystander_journal(const std::filesystem::path& base);

struct Journals {
    std::vector<std::filesystem::path> ranks;  ///< Or the only trainer's.
    std::vector<std::filesystem::path> bystanders;
};

/// Those that are there now, sorted by name.
Journals find_journals(const std::filesystem::path& base);

}  // namespace twinrun
