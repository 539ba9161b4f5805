#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinrun {

/// The files of one run in a folder.
struct FolderRun {
    struct Part {
        std::filesystem::path path;
        std::string prefix;  ///< For the tags of an event file in a subfolder, as in "validation/".
    };

    std::string label;
    std::vector<Part> parts;  ///< Event files, oldest first, or else a single text file.
    bool has_events = false;
    std::string note;  ///< Tells the user if other logs in the folder were not read.
};

/// Returns one run or two. Throws if the folder holds none, or more than two.
std::vector<FolderRun> find_folder_runs(const std::filesystem::path& folder);

}  // namespace twinrun
