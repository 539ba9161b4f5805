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
    std::vector<Part> parts;  ///< Event files from the oldest on, or one file of text.
    bool has_events = false;
    std::string note;  ///< What else the folder holds.
};

/// One or two. Throws if there are none or more.
std::vector<FolderRun> find_folder_runs(const std::filesystem::path& folder);

}  // namespace twinrun
