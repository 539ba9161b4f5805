#pragma once

// Pairs the files that two runs wrote, also where each run made up its own names.

#include "core/outputs/file_comparison.h"

namespace twinrun {

struct WrittenFile {
    std::string name;  ///< As the program knows it. If both runs wrote it, this is run A's name.
    PathPair paths;    ///< One is empty if only the other run wrote it.
    /// It lies in a folder of its run's own in the temporary folder, as the scratch files of
    /// libraries do.
    bool may_be_scratch = false;
};

/// Each root stands for "/", and the runs were started in `launch_folder`. Names that only one run
/// has are paired if they differ by circumstance or, with `pairs_by_age`, in the order in which
/// they were written. `circumstances` learns those names.
std::vector<WrittenFile> pair_written_files(const PathPair& roots,
                                            const std::filesystem::path& launch_folder,
                                            bool pairs_by_age, Circumstances& circumstances);

}  // namespace twinrun
