#include "core/tensors/checkpoints/folder_entries.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/base/import_limits.h"
#include "core/tensors/checkpoints/checkpoint_file.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// A link to a folder above it would be followed without end.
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
    std::error_code error;
    std::size_t count = 0;
    for (fs::recursive_directory_iterator entry(
             folder, fs::directory_options::follow_directory_symlink, error);
         !error && entry != fs::end(entry); entry.increment(error)) {
        if (++count > limits::folder_entries) {
            throw Error(folder.string() + " holds more than " +
                        std::to_string(limits::folder_entries) +
                        " files: name the folder of one run, or of one checkpoint.");
        }
        std::error_code ignored;
        const bool is_folder = entry->is_directory(ignored);
        if (is_folder ? !is_entered(*entry)
                      : !has_text(entry->path().filename().string(), ".tfevents")) {
            entry.disable_recursion_pending();
            entries.insert(entry->path());
        }
    }
    if (error) {
        throw cannot("list", folder, describe_errno(error.value()));
    }
    return entries;
}

}  // namespace twinrun
