#include "core/logs/read_logs.h"

#include <map>
#include <span>

#include "core/base/characters.h"
#include "core/base/folder_walk.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/console/labels.h"
#include "core/logs/events/event_file.h"
#include "core/logs/log_formats.h"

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
    const auto add = [&](const fs::directory_entry& entry) {
        std::error_code ignored;
        if (const auto kind = kind_of(entry.path()); kind && entry.is_regular_file(ignored)) {
            files[*kind].push_back(entry.path().lexically_relative(folder));
        }
        return true;
    };
    walk_folder(folder, fs::directory_options::skip_permission_denied,
                "name the folder of one run, or its log.", add);
    return files;
}

/// Enough of an event file to tell which call wrote it.
constexpr std::size_t sample_size = 1 << 18;

/// The first column has the steps, and the others the tags in the order of the file.
std::vector<Column> columns_of(std::string_view events) {
    TableBuilder builder("", LogFormat::events);
    read_events(events, "", "", builder);
    return std::move(builder.table.columns);
}

/// Each call of `add_hparams` writes a small file of its own, with settings and one step's results.
bool is_hparams_file(const fs::path& path) {
    const std::string bytes = first_bytes(path, sample_size);
    return bytes.size() < sample_size && has_text(bytes, "_hparams_/") &&
           std::ranges::none_of(columns_of(bytes), &Column::varies);
}

/// Keras has a subfolder for each phase, and `add_scalars` one for each curve of a tag.
bool is_part_of_parent(const fs::path& path) {
    const Words words = words_of(path.parent_path().filename().string());
    const std::vector<Column> columns = columns_of(first_bytes(path, sample_size));
    const std::string tag = columns.size() > 1 ? join(words_of(columns[1].name), "") : "";
    return names_phase(words) || (!tag.empty() && join(words, "").starts_with(tag));
}

using FilesByRun = std::map<std::string, Files, decltype(&naturally_before)>;

/// Sorts each run's event files by age, as their names have the time at which they were opened.
/// Those of `add_hparams` come last, and belong to the nearest writer in or above their folder.
FilesByRun group_event_files(const fs::path& folder, Files files) {
    std::ranges::sort(files, naturally_before,
                      [](const fs::path& file) { return (file.filename() / file).string(); });
    const auto hparams = std::ranges::stable_partition(
        files, [&](const fs::path& file) { return !is_hparams_file(folder / file); });
    FilesByRun by_run(naturally_before);
    std::map<fs::path, fs::path> run_of_writer;
    for (const fs::path& file : std::span(files.begin(), hparams.begin())) {
        const fs::path parent = file.parent_path();
        run_of_writer[parent] = is_part_of_parent(folder / file) ? parent.parent_path() : parent;
        by_run[run_of_writer[parent]].push_back(file);
    }
    for (const fs::path& file : hparams) {
        fs::path writer = file.parent_path();
        while (!writer.empty() && !run_of_writer.contains(writer)) {
            writer = writer.parent_path();
        }
        by_run[run_of_writer.contains(writer) ? run_of_writer[writer] : file.parent_path()]
            .push_back(file);
    }
    return by_run;
}

/// Chooses one file per run: the one in the run's own folder, else that of its last checkpoint.
FilesByRun choose_text_files(Files files) {
    std::ranges::sort(files, naturally_before, &fs::path::native);
    FilesByRun by_run(naturally_before);
    for (const fs::path& file : files) {
        const fs::path parent = file.parent_path();
        const fs::path run =
            parent.filename().string().starts_with("checkpoint-") ? parent.parent_path() : parent;
        if (Files& chosen = by_run[run]; chosen.empty() || chosen.front().parent_path() != run) {
            chosen = {file};
        }
    }
    return by_run;
}

std::string shown_name(const fs::path& path) {
    return printable((path.has_filename() ? path : path.parent_path()).filename().string());
}

/// The tags of a file in a subfolder get the name of that folder, as in "validation/loss".
LogTable read_event_files(const fs::path& folder, const fs::path& run_folder, const Files& files) {
    TableBuilder builder(folder.string(), LogFormat::events);
    int calls = 0;
    for (const fs::path& file : files) {
        const fs::path parent = file.parent_path();
        const bool is_hparams = is_hparams_file(folder / file);
        // The subfolder of `add_hparams` is named after the time, which differs between runs.
        const std::string subfolder =
            is_hparams ? "hparams " + std::to_string(++calls) : parent.filename().string();
        const auto earlier_rows = std::ssize(builder.table.lines);
        read_events(read_log_bytes(folder / file), shown_name(file),
                    parent == run_folder ? "" : subfolder + "/", builder);
        // The results of `add_hparams` describe the whole run, so step 0 becomes the last step.
        if (is_hparams && !builder.table.columns.empty()) {
            std::vector<double>& steps = builder.table.columns.front().values;
            std::replace(steps.begin() + earlier_rows, steps.end(), 0.0, std::ranges::max(steps));
        }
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
    const FilesByRun by_run =
        kind == FileKind::events ? group_event_files(folder, files) : choose_text_files(files);
    if (by_run.size() > 2) {
        throw Error(folder.string() + " holds " + std::to_string(by_run.size()) + " runs, from " +
                    run_label(by_run.begin()->first) + " to " + run_label(by_run.rbegin()->first) +
                    ": name the folders of the two that are to be compared.");
    }
    std::vector<RunOverview> runs;
    for (const auto& [run_folder, chosen] : by_run) {
        LogTable table =
            kind == FileKind::events
                ? read_event_files(folder, run_folder, chosen)
                : read_any_format(read_log_bytes(folder / chosen.front()), folder / chosen.front());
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
    return runs_in(read_any_format(read_log_bytes(path), path), shown_name(path));
}

}  // namespace twinrun
