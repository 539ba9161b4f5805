#include "core/process/launch_note.h"

#include <fstream>

#include "core/base/text.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

fs::path note_beside(fs::path journal) {
    return journal.replace_extension(".command");
}

}  // namespace

fs::path journal_in(const fs::path& folder, std::size_t run) {
    // Links are resolved, because a run's private files recognise the workspace by its real path.
    std::error_code ignored;
    return weakly_canonical(absolute(folder), ignored) / (run_label(run) + ".journal");
}

void write_launch_note(const fs::path& journal, const RunRequest& request) {
    std::ofstream note(note_beside(journal), std::ios::binary);
    note << fs::canonical(request.folder.empty() ? "." : request.folder).string() << '\0';
    for (const std::string& word : request.command) {
        note << word << '\0';
    }
    if (!note.flush()) {
        throw cannot("write", note_beside(journal), describe_errno());
    }
}

RunInfo with_launch_note(RunInfo info, const fs::path& journal) {
    std::ifstream note(note_beside(journal), std::ios::binary);
    std::string folder;
    if (!std::getline(note, folder, '\0')) {
        return info;
    }
    info.command.clear();
    for (std::string word; std::getline(note, word, '\0');) {
        info.command.push_back(word);
    }
    if (RunSetup(info).folder != folder) {
        info.settings.insert(info.settings.begin(), {RunSetup::launch_folder_name, folder});
    }
    info.settings.insert(info.settings.begin(), {"command", quote_command(info.command)});
    return info;
}

}  // namespace twinrun
