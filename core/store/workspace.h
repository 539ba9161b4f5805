#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "core/base/scope.h"
#include "core/store/owner.h"

namespace twinrun {

/// A private folder beside an output, in which that output is made. The output appears by a
/// rename, whole or not at all, and two launchers with one output cannot mix their files. A file
/// in it says who its owner is.
class Workspace : Immovable {
public:
    /// Throws, before any work is done, if the output could not be written, or would replace
    /// a file that twinrun did not write.
    explicit Workspace(const std::filesystem::path& output);
    ~Workspace();

    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

    [[nodiscard]] const std::filesystem::path& output() const { return output_; }

    /// Where to write the output.
    [[nodiscard]] std::filesystem::path draft() const;

    /// Where a finished session waits while trials are made. Recovery takes it as it is.
    [[nodiscard]] std::filesystem::path finished_path() const;

    /// Moves that session to `finished_path`.
    void mark_finished(const std::filesystem::path& session) const;

    /// Lets `add` write into the finished session, in place. It counts as a draft meanwhile, so
    /// after a crash or an error, recovery makes the session anew from the journals.
    void extend(const std::function<void(const std::filesystem::path&)>& add) const;

    /// Replaces the output with the finished session or else the draft, and returns where that
    /// went. An interrupted one never replaces a file: if the output exists, it gets a name beside
    /// it.
    std::filesystem::path publish(bool is_interrupted = false);

    /// Whether the folder stays when this goes, because it holds the only copy of something.
    void keep(bool is_kept) { is_kept_ = is_kept; }

private:
    std::filesystem::path output_;
    std::filesystem::path folder_;
    File lock_;
    bool is_kept_ = false;
};

bool is_workspace(const std::filesystem::path& path);

bool holds_finished_session(const std::filesystem::path& folder);

/// Lists the workspaces beside an output, oldest first. Given a workspace, it returns only that.
std::vector<std::filesystem::path> workspaces_of(const std::filesystem::path& output);

/// A name beside that path which no file has, as in "s-interrupted.h5" or "s-interrupted-2.h5".
std::filesystem::path free_name(const std::filesystem::path& path,
                                const std::string& tag = "-interrupted");

/// Stands for the output of work that saves none. Its workspaces lie in the temporary folder.
std::filesystem::path scratch_output();

/// Another process's workspace. If that process is dead, no third one takes it while this lives.
class LeftWorkspace {
public:
    explicit LeftWorkspace(std::filesystem::path folder);

    [[nodiscard]] OwnerState owner() const { return owner_; }
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
    [[nodiscard]] std::filesystem::path output() const;

    // Call these only if its process is dead.
    void drop_draft() const;

    /// Moves its finished session, if it has one, to `output` or, if that exists, to a name beside
    /// it. Returns where it went.
    [[nodiscard]] std::filesystem::path publish_finished(const std::filesystem::path& output) const;
    void remove() const;

private:
    std::filesystem::path folder_;
    File lock_;
    OwnerState owner_ = OwnerState::running;
};

}  // namespace twinrun
