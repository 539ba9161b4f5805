#include "core/report/text_report.h"

#include <fmt/core.h>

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
    const bool are_files = report.checkpoints() != nullptr;
    if (!are_files && (recordings == nullptr || !recordings->layers_step)) {
        return "";
    }
    const auto& layers = are_files ? report.checkpoints()->tensors : recordings->layers;
    std::size_t width = 0;
    for (const LayerDistance& layer : layers) {
        width = std::max(width, layer.key.name.text().size());
    }
    std::string text = are_files ? "\nRelative distance of each tensor\n"
                                 : fmt::format("\nRelative distance of each layer in step {}\n",
                                               recordings->layers_step.value_or(0));
    for (const auto& [key, distance] : layers) {
        text += fmt::format("  {:<{}}  {}{}\n", key.name.text(), width,
                            are_files ? "" : name_of(key.role) + "  ",
                            are_files && distance.measure == Measure::none ? "in one file only"
                                                                           : describe(distance));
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
