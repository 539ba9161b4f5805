#include "core/results/kept_folders.h"

#include <fstream>

namespace twinrun {

namespace fs = std::filesystem;

fs::path files_beside(fs::path session) {
    if (std::error_code ignored; is_symlink(session, ignored)) {
        session = weakly_canonical(session, ignored);
    }
    return (session.extension() == ".h5" ? session.replace_extension() : session) += ".files";
}

fs::path run_folder_in(const fs::path& folder, std::size_t run, bool is_elsewhere) {
    return folder / (std::string(run == 0 ? "a" : "b") + (is_elsewhere ? "-elsewhere" : ""));
}

std::string note_for(std::uint64_t schedule_seed) {
    return std::string(note_heading) +
           "\nThe folders a and b stand for the folder that runs A and B were started in."
           "\nFiles from outside it are in a-elsewhere and b-elsewhere."
           "\nSchedule seed of run A: " +
           std::to_string(schedule_seed) + "\n";
}

std::string note_in(const fs::path& folder) {
    std::string note(1000, '\0');
    std::ifstream file(folder / note_name);
    note.resize(file.read(note.data(), std::ssize(note)).gcount());
    return note;
}

std::vector<KeptFolder> files_of(const fs::path& session, const RunInfo& run_a) {
    const fs::path folder = files_beside(session);
    std::vector<KeptFolder> kept;
    if (note_in(folder) != note_for(run_a.schedule_seed)) {
        return kept;
    }
    for (const bool is_elsewhere : {false, true}) {
        for (const std::size_t run : {0, 1}) {
            if (std::error_code ignored;
                exists(run_folder_in(folder, run, is_elsewhere), ignored)) {
                kept.push_back(
                    {side_of(run), run_folder_in(folder, run, is_elsewhere), is_elsewhere});
            }
        }
    }
    return kept;
}

}  // namespace twinrun
