#include "core/store/kept_files.h"

#include <fstream>

#include "core/plan/run_setup.h"
#include "core/private_files/private_files.h"
#include "core/process/launch_note.h"
#include "core/session/session_reader.h"
#include "core/store/workspace.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr const char* prepared_name = "kept";

/// Removes what is no result: Python's compiled modules, sockets, and the folders that were only
/// made to hold something else. Returns whether anything is left.
// NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the folder does.
bool prune(const fs::path& path) {
    const fs::file_status status = symlink_status(path);
    bool is_kept = is_regular_file(status) || is_symlink(status);
    if (is_directory(status)) {
        permissions(path, fs::perms::owner_all, fs::perm_options::add);
        for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(path), {})) {
            is_kept |= prune(entry);
        }
    }
    if (!is_kept ||
        (path.extension() == ".pyc" && path.parent_path().filename() == "__pycache__")) {
        fs::remove(path);
        return false;
    }
    return true;
}

bool has_written(const fs::path& workspace) {
    return std::ranges::count_if(std::array{0, 1}, [&](std::size_t run) {
               return prune(written_in(kept_layer_in(workspace, run), {}));
           }) > 0;
}

void move_files(const fs::path& workspace, const fs::path& folder) {
    if (const fs::path prepared = workspace / prepared_name; !exists(prepared / note_name)) {
        create_directory(folder);  // An earlier attempt was cut off.
    } else if (exists(folder)) {
        fs::rename(prepared / note_name, folder / note_name);
    } else {
        fs::rename(prepared, folder);
    }
    // Those of a replaced session go with the workspace. Anything else in the folder stays.
    for (const std::size_t run : {0, 1}) {
        for (const bool is_elsewhere : {false, true}) {
            if (const fs::path old = run_folder_in(folder, run, is_elsewhere); exists(old)) {
                fs::rename(old, workspace / ("replaced-" + old.filename().string()));
            }
        }
    }
    for (const std::size_t run : {0, 1}) {
        const fs::path layer = kept_layer_in(workspace, run);
        const RunSetup setup(with_launch_note({}, journal_in(workspace, run)));
        if (const fs::path own = written_in(layer, setup.launch_folder);
            is_directory(symlink_status(own))) {
            fs::rename(own, run_folder_in(folder, run, false));
        }
        if (const fs::path rest = written_in(layer, {}); prune(rest)) {
            fs::rename(rest, run_folder_in(folder, run, true));
        }
    }
}

/// The standard library's own messages name its functions.
auto keeping_in(const fs::path& folder, const auto& keep) {
    try {
        return keep();
    } catch (const fs::filesystem_error& error) {
        throw cannot("keep the runs' files in", folder, error.code().message());
    }
}

}  // namespace

fs::path kept_layer_in(const fs::path& workspace, std::size_t run) {
    return workspace / (run_label(run) + ".files");
}

void prepare_to_keep_files(const fs::path& workspace, std::uint64_t schedule_seed) {
    const fs::path folder = workspace / prepared_name;
    keeping_in(folder, [&] { create_directory(folder); });
    if (!(std::ofstream(folder / note_name) << note_for(schedule_seed) << std::flush)) {
        throw cannot("write", folder / note_name, describe_errno());
    }
}

void require_room_for_files(const fs::path& session) {
    const fs::path folder = files_beside(session);
    if (std::error_code ignored; exists(symlink_status(folder, ignored)) &&
                                 !note_in(folder).starts_with(note_heading) &&
                                 !(is_directory(folder, ignored) && is_empty(folder, ignored))) {
        throw Error("The runs' files would go to " + folder.string() +
                    ", which twinrun did not make; choose another name for the session.");
    }
}

fs::path folder_of_files(const fs::path& session) try {
    const bool has_files = !note_in(files_beside(session)).empty() &&
                           !files_of(session, SessionReader(session).runs().front().info).empty();
    return has_files ? files_beside(session) : "";
} catch (const Error&) {
    return {};
}

void keep_files(const fs::path& workspace, Outcome& outcome, bool has_replaced,
                const Observer& observer) {
    const fs::path folder = files_beside(outcome.session);
    const RunInfo& run_a = outcome.results.runs.front().info;
    keeping_in(folder, [&] {
        if (!has_written(workspace)) {
            return;
        }
        if (exists(symlink_status(folder)) && !has_replaced && !is_empty(folder)) {
            const fs::path aside = free_name(folder, "-earlier");
            fs::rename(folder, aside);
            observer.on_stage("The earlier " + folder.string() + " is now " + aside.string());
        }
        move_files(workspace, folder);
    });
    outcome.results.kept_files = files_of(outcome.session, run_a);
}

fs::path keep_files_without_session(const fs::path& workspace, const fs::path& output) {
    fs::path folder = free_name(files_beside(output));
    return keeping_in(folder, [&] {
        if (!has_written(workspace)) {
            return fs::path();
        }
        move_files(workspace, folder);
        return folder;
    });
}

}  // namespace twinrun
