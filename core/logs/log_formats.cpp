#include "core/logs/log_formats.h"

#include <algorithm>

#include "core/logs/events/event_file.h"
#include "core/logs/steps/runs.h"
#include "core/logs/text/text_cleaning.h"

namespace twinrun {
namespace {

void refuse_binary(std::string_view text, const std::string& file) {
    if (text.starts_with("\x1f\x8b")) {
        throw Error(file + " is compressed: unpack it with gunzip first.");
    }
    text = text.substr(0, 4096);
    const auto controls =
        std::ranges::count_if(text, [](char byte) { return byte > 0 && byte < '\a'; });
    if (controls > 2 && controls * 100 > std::ssize(text)) {
        throw Error(file +
                    " is neither text nor a TensorBoard event file: export its numbers as CSV.");
    }
}

std::string no_numbers_message(const LogTable& table) {
    if (table.format == LogFormat::events) {
        return table.file + " has no scalars: log the loss with add_scalar, and flush the writer.";
    }
    if (table.not_understood.count > 0) {
        return table.location(table.not_understood.first) +
               ": no numbers here or elsewhere are in a form that twinrun reads, so print them as "
               "in \"step 1 loss 0.693\".";
    }
    return table.file +
           " has no numbers to compare: choose a log with lines such as \"step 1 loss 0.693\".";
}

}  // namespace

LogTable read_any_format(std::string bytes, const std::string& file) {
    if (starts_like_event_file(bytes)) {
        TableBuilder builder(file, LogFormat::events);
        read_events(bytes, "the event file", "", builder);
        return std::move(builder.table);
    }
    std::string text = to_utf8(std::move(bytes));
    refuse_binary(text, file);
    clean_text(text);
    if (const JsonLayout layout = find_json_layout(text); layout != JsonLayout::none) {
        return read_json(std::move(text), layout, file);
    }
    if (const auto layout = find_table_layout(text)) {
        return read_table(text, *layout, file);
    }
    LogTable table = read_console(text, file);
    if (const std::size_t start = text.rfind("Traceback (most recent call last)");
        start != std::string::npos) {
        table.last_traceback =
            1 + std::ranges::count(std::string_view(text).substr(0, start), '\n');
    }
    return table;
}

std::vector<RunOverview> runs_in(LogTable table, const std::string& shown_name) {
    const std::string message = no_numbers_message(table);
    std::vector<RunOverview> runs;
    for (LogTable& part : split_runs(std::move(table))) {
        std::vector<Setting> settings{{"file", shown_name}, {"format", name_of(part.format)}};
        if (!part.run_labels.empty()) {
            settings.push_back({"run", part.run_labels.front()});
        }
        RunOverview& run = runs.emplace_back(assemble_run(std::move(part)));
        if (run.losses.empty()) {
            throw Error(message);
        }
        run.info.settings = std::move(settings);
    }
    return runs;
}

}  // namespace twinrun
