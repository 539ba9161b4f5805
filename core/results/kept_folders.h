#pragma once

// What runs A and B wrote is kept beside their session. For S.h5, what run A wrote in the folder
// that it was started in goes to S.files/a, and the rest to S.files/a-elsewhere, under its full
// path. A note in S.files says which session the files belong to.

#include <filesystem>

#include "core/trace/run.h"

namespace twinrun {

struct KeptFolder {
    TWINRUN_RECORD(KeptFolder);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(std::string, folder);
    /// It has the files from outside the run's own folder, under their full paths.
    TWINRUN_FIELD(bool, is_elsewhere, .column = "elsewhere") = false;
};

/// Empty if the session's runs wrote nothing, or if the folders beside it are another session's.
std::vector<KeptFolder> files_of(const std::filesystem::path& session, const RunInfo& run_a);

/// "S.files" for "S.h5".
std::filesystem::path files_beside(std::filesystem::path session);
std::filesystem::path run_folder_in(const std::filesystem::path& folder, std::size_t run,
                                    bool is_elsewhere);

constexpr const char* note_name = "about.txt";
constexpr std::string_view note_heading = "twinrun keeps here what the runs of a session wrote.";

/// Run A's schedule seed is drawn anew for each session, and so says whose files these are.
std::string note_for(std::uint64_t schedule_seed);
std::string note_in(const std::filesystem::path& folder);

}  // namespace twinrun
