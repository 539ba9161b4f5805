#include "core/report/text_report.h"

#include <fmt/core.h>

#include <span>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/findings.h"
#include "core/report/plots.h"
#include "core/report/rounding_sentences.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

constexpr std::size_t most_lines = 12;

std::string section(const std::string& title, const std::vector<std::string>& lines) {
    if (lines.empty()) {
        return "";
    }
    std::string text = "\n" + title + "\n";
    for (const std::string& line : std::span(lines).first(std::min(lines.size(), most_lines))) {
        text += "  " + line + "\n";
    }
    if (lines.size() > most_lines) {
        text += fmt::format("  and {} more, which --json lists\n", lines.size() - most_lines);
    }
    return text;
}

std::vector<std::string> aligned(std::initializer_list<std::pair<const char*, std::string>> facts) {
    std::vector<std::string> lines;
    for (const auto& [name, value] : facts) {
        if (!value.empty()) {
            lines.push_back(fmt::format("{:<8}{}", name, value));
        }
    }
    return lines;
}

std::vector<std::string> facts_of(const Beyond& beyond) {
    return aligned(
        {{"op", beyond.op},
         {"module", beyond.module},
         {"source", beyond.source.empty() ? "" : beyond.source + " in run " + name_of(beyond.run)},
         {"from", beyond.caller},
         {"change", beyond.change_at == beyond.source ? "" : beyond.change_at},
         {"apart", short_number(beyond.distance)},
         {"floor", short_number(beyond.floor)}});
}

std::vector<std::string> facts_of(const Origin& origin) {
    return aligned({{"op", origin.op},
                    {"module", origin.module},
                    {"source", origin.source},
                    {"from", origin.caller},
                    {"change", origin.change_at == origin.source ? "" : origin.change_at},
                    {"rank", origin.rank == no_rank ? "" : std::to_string(origin.rank)},
                    {"cause", name_of(origin.cause)}});
}

std::vector<std::string> one_line_each(std::span<const Origin> origins) {
    return collect(origins, [](const Origin& origin) {
        return fmt::format("step {}, {}{}{}: {} [{}]", origin.step, place_of(origin),
                           origin.source.empty() ? "" : " at ", origin.source,
                           diagnose(origin).evidence, name_of(origin.cause));
    });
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

std::string sections(const Results& results, const Report& report) {
    const auto settings = collect(report.environment_differences,
                                  [](const auto& setting) { return describe(setting); });
    // Two files always differ in their names.
    std::string text =
        results.kind() == RunKind::recording ? section("The set-ups differ", settings) : "";
    const bool is_about_bits = results.up_to_rounding() == nullptr;
    if (const Beyond* const beyond = results.first_beyond()) {
        text += section("First beyond rounding", facts_of(*beyond));
    }
    if (is_about_bits && !report.origins.empty() && results.kind() == RunKind::recording) {
        text += section("First difference", facts_of(report.origins.front()));
        text += section("Other origins", one_line_each(std::span(report.origins).subspan(1)));
    }
    for (const Section& found : findings_of(results)) {
        text += section(found.title, found.lines);
    }
    if (is_about_bits && report.recordings() != nullptr) {
        text += section("Harmless differences", one_line_each(report.recordings()->harmless));
    }
    return text + section("Not observed", not_observed(results));
}

}  // namespace

std::string to_text(const Results& results) {
    std::string text = headline(results) + "\n" + detail(results) + "\n";
    if (results.emulated()) {
        text += std::string(emulation_notice) + "\n";
    }
    if (results.report) {
        // Without a loss to follow, the layers tell the story.
        const bool shows_layers = !has_plot(results, Plot::loss) && !results.rounding &&
                                  results.report->verdict == Verdict::diverged;
        text +=
            sections(results, *results.report) + (shows_layers ? layer_table(*results.report) : "");
    }
    return printable(text + "\n" + next_step(results) + "\n");
}

}  // namespace twinrun
