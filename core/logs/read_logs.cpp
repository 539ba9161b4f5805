#include "core/logs/read_logs.h"

#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/logs/events/event_file.h"
#include "core/logs/log_folder.h"
#include "core/logs/log_formats.h"

namespace twinrun {
namespace {

std::string shown_name(const std::filesystem::path& path) {
    return printable((path.has_filename() ? path : path.parent_path()).filename().string());
}

LogTable read_log_file(const std::filesystem::path& path) {
    return read_any_format(read_log_bytes(path), path.string());
}

LogTable read_folder_run(const FolderRun& run, const std::filesystem::path& folder) {
    if (!run.has_events) {
        return read_log_file(run.parts.front().path);
    }
    TableBuilder builder(folder.string(), LogFormat::events);
    for (const FolderRun::Part& part : run.parts) {
        read_events(read_log_bytes(part.path), shown_name(part.path), part.prefix, builder);
    }
    return std::move(builder.table);
}

std::vector<RunOverview> read_folder(const std::filesystem::path& folder) {
    const std::vector<FolderRun> found = find_folder_runs(folder);
    std::vector<RunOverview> runs;
    for (const FolderRun& run : found) {
        LogTable table = read_folder_run(run, folder);
        if (!run.note.empty()) {
            table.notes.push_back(run.note);
        }
        table.is_one_run |= found.size() > 1;
        for (RunOverview& overview : runs_in(std::move(table), shown_name(folder))) {
            if (found.size() > 1) {
                overview.info.settings.push_back({"run", printable(run.label)});
            }
            runs.push_back(std::move(overview));
        }
    }
    return runs;
}

}  // namespace

std::vector<RunOverview> read_logs(const std::filesystem::path& path) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        return read_folder(path);
    }
    return runs_in(read_log_file(path), shown_name(path));
}

}  // namespace twinrun
