#include "core/report/text_report.h"

#include <fmt/format.h>

#include <span>

#include "core/base/text.h"
#include "core/report/plots.h"
#include "core/report/sections.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

constexpr std::size_t most_lines = 12;

std::string section(const std::string& title, const std::vector<std::string>& lines) {
    std::string text = "\n" + title + "\n";
    for (const std::string& line : std::span(lines).first(std::min(lines.size(), most_lines))) {
        text += "  " + line + "\n";
    }
    if (lines.size() > most_lines) {
        text += fmt::format("  and {} more, which --json lists\n", lines.size() - most_lines);
    }
    return text;
}

std::string layer_table(const Report& report) {
    const RecordingReport* const recordings = report.recordings();
    if (recordings == nullptr || !recordings->layers_step) {
        return "";
    }
    std::size_t width = 0;
    for (const LayerDistance& layer : recordings->layers) {
        width = std::max(width, layer.key.name.text().size());
    }
    std::string text =
        fmt::format("\nRelative distance of each layer in step {}\n", *recordings->layers_step);
    for (const auto& [key, distance] : recordings->layers) {
        text += fmt::format("  {:<{}}  {}  {}\n", key.name.text(), width, name_of(key.role),
                            describe(distance));
    }
    return text;
}

}  // namespace

std::string to_text(const Results& results) {
    std::string text = headline(results) + "\n" + detail(results) + "\n";
    if (results.emulated()) {
        text += std::string(emulation_notice) + "\n";
    }
    for (const Section& found : sections_of(results)) {
        text += section(found.title, found.lines);
    }
    if (results.report) {
        // Without a loss to follow, the layers tell the story.
        const bool shows_layers = !has_plot(results, Plot::loss) && !results.rounding &&
                                  results.report->verdict == Verdict::diverged;
        text += shows_layers ? layer_table(*results.report) : "";
    }
    return printable(text + "\n" + next_step(results) + "\n");
}

}  // namespace twinrun
