#include "core/trials/git_revision.h"

#include <chrono>

#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/private_files/shared_places.h"
#include "core/process/child_process.h"
#include "core/process/programs.h"
#include "core/store/workspace.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

struct Git {
    fs::path folder;
    fs::path scratch;

    /// Returns what it has printed, without the last line's end.
    std::string operator()(std::vector<std::string> words,
                           const Environment& variables = {}) const {
        const fs::path output = scratch / "output";
        const fs::path errors = scratch / "errors";
        fs::remove(output);
        fs::remove(errors);
        // A warning must not get into the list of files, so the shell keeps the two streams apart.
        words.insert(words.begin(), {"sh", "-c", R"(exec git "$@" >"$0")", output, "-c",
                                     "core.splitIndex=false", "-c", "core.sparseCheckout=false"});
        if (!ChildProcess(words, variables, errors, folder).wait().succeeded()) {
            const std::string first = split(read_log_bytes(errors), '\n').front();
            throw Error("git says “" + first.substr(first.starts_with("fatal: ") ? 7 : 0) + "”");
        }
        const std::string text = read_log_bytes(output);
        return text.ends_with('\n') ? text.substr(0, text.size() - 1) : text;
    }
};

struct Changes {
    std::vector<std::string> in_checkout;  ///< Both lists have a file that was edited.
    std::vector<std::string> in_revision;
};

Changes changes_since(const std::string& commit, const Git& git) {
    // Each entry is ":MODE MODE HASH HASH STATUS", and then the path.
    const std::vector<std::string> parts = split(
        git({"diff-index", "-z", "--no-renames", "--ignore-submodules=dirty", commit, "--"}), '\0');
    Changes changes;
    for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
        const std::string& entry = parts[at];
        const std::string& path = parts[at + 1];
        if (entry.starts_with(":160000") || entry.substr(7).starts_with(" 160000")) {
            throw Error("the submodule " + path +
                        " differs too. Check the revision out with `git worktree add`, and use "
                        "--command-b");
        }
        changes.in_checkout.push_back(path);
        if (!entry.ends_with('A')) {
            changes.in_revision.push_back(path);
        }
    }
    // git does not look at a file that is marked "assume unchanged", and lists it with an "h".
    for (const std::string& entry : split(git({"ls-files", "-z", "-v"}), '\0')) {
        if (entry.starts_with("h ") &&
            std::ranges::count(changes.in_checkout, entry.substr(2)) == 0) {
            changes.in_checkout.push_back(entry.substr(2));
            changes.in_revision.push_back(entry.substr(2));
        }
    }
    // Python would import a new package in place of the revision's module of that name.
    for (const std::string& path :
         split(git({"ls-files", "-z", "--others", "--exclude-standard", "--", "*/__init__.py"}),
               '\0')) {
        if (std::ranges::count(changes.in_revision, fs::path(path).parent_path().string() + ".py") >
            0) {
            changes.in_checkout.push_back(path);
        }
    }
    return changes;
}

/// Writes those files of the commit into a folder, through an index of their own.
void check_out(const std::string& commit, std::span<const std::string> paths, const Git& git,
               const fs::path& target) {
    constexpr std::size_t paths_at_once = 200;
    const Environment own_index{{"GIT_INDEX_FILE", git.scratch / "index"}};
    git({"read-tree", commit}, own_index);
    while (!paths.empty()) {
        const auto some = paths.first(std::min(paths.size(), paths_at_once));
        std::vector<std::string> words{"checkout-index", "--prefix=" + target.string() + "/", "--"};
        words.insert(words.end(), some.begin(), some.end());
        git(words, own_index);
        paths = paths.subspan(some.size());
    }
}

}  // namespace

GitRevision::GitRevision(const std::string& name, const RunRequest& run,
                         const fs::path& workspace) try {
    const fs::path start = fs::current_path() / run.folder;
    Git git{start, absolute(workspace / "git")};
    fs::create_directory(git.scratch);
    git.folder = fs::canonical(git({"rev-parse", "--show-toplevel"}));
    commit_ = git({"rev-list", "-1", "--end-of-options", name + "^{commit}", "--"});
    const Changes changes = changes_since(commit_, git);
    const fs::path staged = git.scratch / "files";
    check_out(commit_, changes.in_revision, git, staged);

    files_ = std::make_unique<PrivateFiles>(
        PrivateFiles::Plan{.layer = workspace / "revision.files",
                           .workspace = workspace,
                           .library = private_files_library(),
                           .places = places_for(run.command, start, Caches::shared)});
    for (const std::string& path : changes.in_checkout) {
        files_->hide(git.folder / path);
    }
    for (const std::string& path : changes.in_revision) {
        if (!fs::is_symlink(staged / path)) {
            // Python would take the checkout's bytecode for a file of the same size and second.
            fs::last_write_time(staged / path,
                                fs::file_time_type::clock::now() + std::chrono::seconds(2));
        }
        files_->add(staged / path, git.folder / path);
    }
} catch (const Error& error) {
    throw Error("Cannot compare with the git revision '" + name + "': " + error.what() + ".");
}

}  // namespace twinrun
