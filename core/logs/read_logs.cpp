#include "core/logs/read_logs.h"

#include <map>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/logs/console/labels.h"
#include "core/logs/events/event_file.h"
#include "core/logs/log_formats.h"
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
        throw cannot("list", folder, describe_errno(error.value()));
    }
    return files;
}

/// Keras has a subfolder for each phase, and `add_scalars` one for each curve of a tag.
bool is_part_of_parent(const fs::path& folder, const fs::path& file) {
    const Words words = words_of(file.parent_path().filename().string());
    if (names_phase(words)) {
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

std::string shown_name(const fs::path& path) {
    return printable((path.has_filename() ? path : path.parent_path()).filename().string());
}

LogTable read_log_file(const fs::path& path) {
    return read_any_format(read_log_bytes(path), path.string());
}

/// Returns the files of one run that are to be read: all event files, oldest first, or else one.
Files choose_files(Files files, const fs::path& run_folder, FileKind kind) {
    if (kind == FileKind::events) {
        // The name of an event file has the time at which it was opened.
        std::ranges::sort(files, naturally_before,
                          [](const fs::path& file) { return file.filename().string(); });
        return files;
    }
    // The run's own file holds the whole history. Failing that, the last checkpoint's has the most.
    const auto own = std::ranges::find(files, run_folder, &fs::path::parent_path);
    if (own != files.end()) {
        return {*own};
    }
    return {std::ranges::max(files, naturally_before, [](auto& file) { return file.string(); })};
}

/// The tags of a file in a subfolder get the name of that folder, as in "validation/loss".
LogTable read_event_files(const fs::path& folder, const fs::path& run_folder, const Files& files) {
    TableBuilder builder(folder.string(), LogFormat::events);
    for (const fs::path& file : files) {
        const fs::path parent = file.parent_path();
        const std::string prefix = parent == run_folder ? "" : parent.filename().string() + "/";
        read_events(read_log_bytes(folder / file), shown_name(file), prefix, builder);
    }
    return std::move(builder.table);
}

std::string run_label(const std::string& run_folder) {
    return run_folder.empty() ? "." : printable(run_folder);
}

std::vector<RunOverview> read_folder(const fs::path& folder) {
    const std::map<FileKind, Files> found = find_files(folder);
    if (found.empty()) {
        throw Error(
            folder.string() +
            " holds no event files, metrics.csv or trainer_state.json: name the log itself.");
    }
    const auto& [kind, files] = *found.begin();
    std::map<std::string, Files, decltype(&naturally_before)> by_run(naturally_before);
    for (const fs::path& file : files) {
        by_run[run_folder_of(folder, file, kind).string()].push_back(file);
    }
    if (by_run.size() > 2) {
        throw Error(folder.string() + " holds " + std::to_string(by_run.size()) + " runs, from " +
                    run_label(by_run.begin()->first) + " to " + run_label(by_run.rbegin()->first) +
                    ": name the folders of the two that are to be compared.");
    }
    std::vector<RunOverview> runs;
    for (const auto& [run_folder, members] : by_run) {
        const Files chosen = choose_files(members, run_folder, kind);
        LogTable table = kind == FileKind::events ? read_event_files(folder, run_folder, chosen)
                                                  : read_log_file(folder / chosen.front());
        if (found.size() > 1) {
            table.notes.push_back("Of the logs in the folder, only " +
                                  printable(chosen.front().string()) + " was read.");
        }
        table.is_one_run |= by_run.size() > 1;
        for (RunOverview& run : runs_in(std::move(table), shown_name(folder))) {
            if (by_run.size() > 1) {
                run.info.settings.push_back({"run", run_label(run_folder)});
            }
            runs.push_back(std::move(run));
        }
    }
    return runs;
}

}  // namespace

bool is_log_folder(const fs::path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored) && !find_files(path).empty();
}

std::vector<RunOverview> read_logs(const fs::path& path) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
        return read_folder(path);
    }
    return runs_in(read_log_file(path), shown_name(path));
}

}  // namespace twinrun
