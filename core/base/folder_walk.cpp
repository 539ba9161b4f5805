#include "core/base/folder_walk.h"

#include "core/base/error.h"
#include "core/base/import_limits.h"

namespace twinrun {

namespace fs = std::filesystem;

void walk_folder(const fs::path& folder, fs::directory_options options, const std::string& advice,
                 const std::function<bool(const fs::directory_entry&)>& visit) {
    std::error_code error;
    std::size_t count = 0;
    for (fs::recursive_directory_iterator entry(folder, options, error);
         !error && entry != fs::end(entry); entry.increment(error)) {
        if (++count > limits::folder_entries) {
            throw Error(folder.string() + " holds more than " +
                        std::to_string(limits::folder_entries) + " files: " + advice);
        }
        if (!visit(*entry)) {
            entry.disable_recursion_pending();
        }
    }
    if (error) {
        throw cannot("list", folder, describe_errno(error.value()));
    }
}

}  // namespace twinrun
