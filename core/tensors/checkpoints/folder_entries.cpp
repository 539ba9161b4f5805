#include "core/tensors/checkpoints/folder_entries.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/folder_walk.h"
#include "core/tensors/checkpoints/checkpoint_file.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// Whether a linked folder holds checkpoints. A link to one of its own parents never counts, since
/// following it would not end.
bool leads_to_checkpoints(const fs::path& link) {
    std::error_code ignored;
    const std::string target = canonical(link, ignored) / "";
    const std::string here = canonical(link.parent_path(), ignored) / "";
    return !here.starts_with(target) &&
           std::any_of(fs::directory_iterator(link, ignored), {}, [](const fs::path& entry) {
               return is_named_like_checkpoint(entry) ||
                      entry.filename().string().starts_with("checkpoint");
           });
}

bool is_entered(const fs::directory_entry& folder) {
    return !is_hidden(folder) && access(folder.path().c_str(), R_OK | X_OK) == 0 &&
           (!folder.is_symlink() || leads_to_checkpoints(folder));
}

}  // namespace

bool is_hidden(const fs::path& path) {
    return path.filename().string().starts_with('.');
}

std::set<fs::path> entries_of(const fs::path& folder) {
    std::set<fs::path> entries;
    const auto add_or_enter = [&](const fs::directory_entry& entry) {
        std::error_code ignored;
        const bool is_folder = entry.is_directory(ignored);
        if (is_folder && is_entered(entry)) {
            return true;
        }
        if (is_folder || !has_text(entry.path().filename().string(), ".tfevents")) {
            entries.insert(entry.path());
        }
        return false;
    };
    walk_folder(folder, fs::directory_options::follow_directory_symlink,
                "name the folder of one run, or of one checkpoint.", add_or_enter);
    return entries;
}

}  // namespace twinrun
