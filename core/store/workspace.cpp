#include "core/store/workspace.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/collect.h"
#include "core/store/own_files.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view suffix = ".partial-XXXXXX";
constexpr const char* lock_name = "lock";
constexpr const char* draft_name = "draft";
constexpr const char* finished_name = "whole";

/// Empty unless it is named like a workspace.
fs::path output_of(const fs::path& folder) {
    const std::string name = (folder / "").parent_path();
    const std::size_t end = name.size() - std::min(name.size(), suffix.size());
    return name.substr(end).starts_with(suffix.substr(0, suffix.find('X'))) ? name.substr(0, end)
                                                                            : "";
}

fs::path move_into_place(const fs::path& file, const fs::path& output, bool is_interrupted) {
    // Another program may have made a file of that name meanwhile.
    const bool is_taken =
        is_interrupted ? exists(output) : is_regular_file(output) && !may_be_replaced(output);
    const fs::path path = is_taken ? free_name(output) : output;
    // On the disk before the rename, or a power cut could leave neither the old file nor the new.
    if (!reaches_the_disk(open_file(file, "rb")) || std::rename(file.c_str(), path.c_str()) != 0) {
        throw cannot("write", path, describe_errno());
    }
    return path;
}

/// A run may have left folders that their owner can neither list nor change.
void remove_folder(const fs::path& folder) {
    std::error_code error;
    if (fs::remove_all(folder, error); !error) {
        return;
    }
    for (auto entry = fs::recursive_directory_iterator(folder, error); entry != end(entry);
         entry.increment(error)) {
        if (is_directory(entry->symlink_status(error))) {
            permissions(*entry, fs::perms::owner_all, fs::perm_options::add, error);
        }
    }
    fs::remove_all(folder, error);
}

}  // namespace

fs::path free_name(const fs::path& path, const std::string& tag) {
    for (int number = 1;; ++number) {
        const std::string ending = tag + (number == 1 ? "" : "-" + std::to_string(number));
        fs::path name = path;
        name.replace_filename(path.stem().string() + ending + path.extension().string());
        if (!exists(symlink_status(name))) {
            return name;
        }
    }
}

fs::path scratch_output() {
    return fs::temp_directory_path() / "twinrun-scratch";
}

Workspace::Workspace(const fs::path& output) : output_(output) {
    std::error_code ignored;
    if (const auto status = fs::status(output, ignored); exists(status)) {
        if (!is_regular_file(status)) {
            throw cannot("write", output, "it is not a plain file");
        }
        if (access(output.c_str(), W_OK) != 0) {
            throw cannot("write", output, describe_errno());
        }
        if (!may_be_replaced(output)) {
            throw Error("The output would replace " + output.string() +
                        ", which is no session or export of twinrun's; choose another name.");
        }
        if (fs::is_symlink(output)) {
            output_ = fs::canonical(output);
        }
    } else if (!output.has_filename()) {
        throw Error("The output '" + output.string() + "' needs a file name.");
    }
    std::string pattern = output_.string().append(suffix);
    if (mkdtemp(pattern.data()) == nullptr) {
        throw cannot("write", output,
                     errno == ENOENT ? "its folder does not exist" : describe_errno());
    }
    folder_ = pattern;
    // The lock file gets its name only once it has an owner, or it would look like a dead
    // process's.
    lock_.reset(std::fopen(draft().c_str(), "wbe"));
    if (!lock_ || !take_ownership(lock_) ||
        std::rename(draft().c_str(), (folder_ / lock_name).c_str()) != 0) {
        const std::string reason = describe_errno();
        fs::remove_all(folder_, ignored);
        throw cannot("write", output, reason);
    }
}

Workspace::~Workspace() {
    if (is_kept_) {
        give_up_ownership(lock_);
    } else {
        // The folders go first. They can be large, and without its lock file this is no workspace
        // that a later command would clear. NFS keeps a folder with an open file in it.
        std::error_code ignored;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
            if (entry.is_directory(ignored)) {
                remove_folder(entry);
            }
        }
        fs::remove(folder_ / lock_name, ignored);
        lock_.reset();
        remove_folder(folder_);
    }
}

fs::path Workspace::draft() const {
    return folder_ / draft_name;
}

fs::path Workspace::finished_path() const {
    return folder_ / finished_name;
}

void Workspace::mark_finished(const fs::path& session) const {
    if (std::rename(session.c_str(), finished_path().c_str()) != 0) {
        throw cannot("write", output_, describe_errno());
    }
}

void Workspace::extend(const std::function<void(const fs::path&)>& add) const {
    fs::rename(finished_path(), draft());
    add(draft());
    mark_finished(draft());
}

fs::path Workspace::publish(bool is_interrupted) {
    return move_into_place(holds_finished_session(folder_) ? finished_path() : draft(), output_,
                           is_interrupted);
}

bool holds_finished_session(const fs::path& folder) {
    std::error_code ignored;
    return is_regular_file(folder / finished_name, ignored);
}

bool is_workspace(const fs::path& path) {
    std::error_code ignored;
    return !output_of(path).empty() && is_regular_file(path / lock_name, ignored);
}

std::vector<fs::path> workspaces_of(const fs::path& output) {
    if (is_workspace(output)) {
        return {output};
    }
    std::error_code ignored;
    const fs::path real = fs::is_symlink(output, ignored) ? fs::canonical(output, ignored) : output;
    std::vector<std::pair<fs::file_time_type, fs::path>> found;
    for (const auto& entry : fs::directory_iterator(real.parent_path() / ".", ignored)) {
        const fs::path folder = real.parent_path() / entry.path().filename();
        if (output_of(folder).filename() == real.filename() && is_workspace(folder)) {
            found.emplace_back(last_write_time(folder / lock_name, ignored), folder);
        }
    }
    std::ranges::sort(found);
    return collect(found, [](const auto& each) { return each.second; });
}

LeftWorkspace::LeftWorkspace(fs::path folder)
    : folder_(std::move(folder)), lock_(std::fopen((folder_ / lock_name).c_str(), "r+e")) {
    if (!lock_) {
        lock_.reset(std::fopen((folder_ / lock_name).c_str(), "re"));
    }
    owner_ = state_of_owner(lock_, folder_);
    if (!is_workspace(folder_)) {
        owner_ = OwnerState::running;  // Its owner, or whoever has recovered it, is removing it.
    }
}

fs::path LeftWorkspace::output() const {
    return output_of(folder_);
}

void LeftWorkspace::drop_draft() const {
    std::error_code ignored;
    fs::remove(folder_ / draft_name, ignored);
}

fs::path LeftWorkspace::publish_finished(const fs::path& output) const {
    return holds_finished_session(folder_) ? move_into_place(folder_ / finished_name, output, true)
                                           : "";
}

void LeftWorkspace::remove() const {
    remove_folder(folder_);
}

}  // namespace twinrun
