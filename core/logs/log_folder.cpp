#include "core/logs/log_folder.h"

#include <map>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/natural_order.h"
#include "core/base/text.h"
#include "core/logs/events/event_file.h"
#include "core/logs/read_logs.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// In order of preference, as a trainer often writes the same numbers to several kinds of file.
enum class FileKind : std::uint8_t { trainer_state, metrics, events };

using Files = std::vector<fs::path>;

std::optional<FileKind> kind_of(const fs::path& path) {
    const std::string name = lower_case(path.filename().string());
    if (name == "trainer_state.json") {
        return FileKind::trainer_state;
    }
    if (name == "metrics.csv") {
        return FileKind::metrics;
    }
    const bool is_events =
        has_text(name, "tfevents") && !name.starts_with('.') && !name.ends_with(".profile-empty");
    return is_events ? std::optional(FileKind::events) : std::nullopt;
}

/// The paths are relative to the folder.
std::map<FileKind, Files> find_files(const fs::path& folder) {
    std::map<FileKind, Files> files;
    std::error_code error;
    std::size_t count = 0;
    for (fs::recursive_directory_iterator entry(
             folder, fs::directory_options::skip_permission_denied, error);
         !error && entry != fs::end(entry); entry.increment(error)) {
        if (++count > limits::folder_entries) {
            throw Error(folder.string() + " holds more than " +
                        std::to_string(limits::folder_entries) +
                        " files: name the folder of one run, or its log.");
        }
        std::error_code ignored;
        if (const auto kind = kind_of(entry->path()); kind && entry->is_regular_file(ignored)) {
            files[*kind].push_back(entry->path().lexically_relative(folder));
        }
    }
    if (error) {
        throw Error("Cannot list " + folder.string() + ": " + describe_errno(error.value()) + ".");
    }
    return files;
}

/// Keras has a subfolder for each phase, and `add_scalars` one for each curve of a tag.
bool is_part_of_parent(const fs::path& folder, const fs::path& file) {
    const Words words = words_of(file.parent_path().filename().string());
    if (words.size() == 1 && (names_training(words) || names_evaluation(words))) {
        return true;
    }
    const std::string tag = join(words_of(first_tag(first_bytes(folder / file, 1 << 16))), "");
    return !tag.empty() && join(words, "").starts_with(tag);
}

fs::path run_folder_of(const fs::path& folder, const fs::path& file, FileKind kind) {
    const fs::path parent = file.parent_path();
    const bool is_part = kind == FileKind::events
                             ? is_part_of_parent(folder, file)
                             : parent.filename().string().starts_with("checkpoint-");
    return is_part ? parent.parent_path() : parent;
}

FolderRun describe_run(const fs::path& folder, const fs::path& root, Files files, FileKind kind) {
    FolderRun run{.label = root.empty() ? "." : root.string(),
                  .has_events = kind == FileKind::events};
    if (run.has_events) {
        // The name of an event file has the time at which it was opened.
        std::ranges::sort(files, naturally_before,
                          [](const fs::path& file) { return file.filename().string(); });
        for (const fs::path& file : files) {
            const bool is_below = file.parent_path() != root;
            run.parts.push_back(
                {folder / file, is_below ? file.parent_path().filename().string() + "/" : ""});
        }
        return run;
    }
    // The run's own file holds the whole history. Failing that, the last checkpoint's has the most.
    const auto own = std::ranges::find(files, root, &fs::path::parent_path);
    const fs::path chosen =
        own != files.end()
            ? *own
            : std::ranges::max(files, naturally_before, [](auto& file) { return file.string(); });
    run.parts.push_back({folder / chosen, ""});
    return run;
}

}  // namespace

bool is_log_folder(const fs::path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored) && !find_files(path).empty();
}

std::vector<FolderRun> find_folder_runs(const fs::path& folder) {
    const std::map<FileKind, Files> found = find_files(folder);
    if (found.empty()) {
        throw Error(
            folder.string() +
            " holds no event files, metrics.csv or trainer_state.json: name the log itself.");
    }
    const auto& [kind, files] = *found.begin();
    std::map<std::string, Files, decltype(&naturally_before)> roots(naturally_before);
    for (const fs::path& file : files) {
        roots[run_folder_of(folder, file, kind).string()].push_back(file);
    }
    std::vector<FolderRun> runs;
    for (const auto& [root, members] : roots) {
        FolderRun& run = runs.emplace_back(describe_run(folder, root, members, kind));
        if (found.size() > 1) {
            run.note = "Of the logs in the folder, only " +
                       printable(run.parts.front().path.lexically_relative(folder).string()) +
                       " was read.";
        }
    }
    if (runs.size() > 2) {
        throw Error(folder.string() + " holds " + std::to_string(runs.size()) + " runs, from " +
                    printable(runs.front().label) + " to " + printable(runs.back().label) +
                    ": name the folders of the two that are to be compared.");
    }
    return runs;
}

}  // namespace twinrun
