#include "core/report/sections.h"

#include <fmt/format.h>

#include "core/base/collect.h"
#include "core/report/checkpoint_sentences.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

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

std::vector<std::string> where_the_files_are(const std::vector<KeptFolder>& folders) {
    auto lines = collect(folders, [](const KeptFolder& kept) {
        return fmt::format("What run {} wrote{} is in {}", name_of(kept.run),
                           kept.is_elsewhere ? " outside its folder" : "", kept.folder);
    });
    if (!lines.empty()) {
        lines.emplace_back(
            "They were kept apart from your own files. The next session of this name replaces "
            "them.");
    }
    return lines;
}

std::vector<Section> sections_of_comparison(const Results& results, const Report& report) {
    const bool are_recordings = results.kind() == RunKind::recording;
    const bool is_about_bits = results.up_to_rounding() == nullptr;
    std::vector<Section> sections;
    if (are_recordings) {  // Two files always differ in their names.
        sections.push_back(
            {"The set-ups differ", collect(report.environment_differences,
                                           [](const auto& setting) { return describe(setting); })});
    }
    if (const Beyond* const beyond = results.first_beyond()) {
        sections.push_back({"First beyond rounding", facts_of(*beyond), true});
    }
    if (is_about_bits && !report.origins.empty() && are_recordings) {
        sections.push_back({"First difference", facts_of(report.origins.front()), true});
        sections.push_back({"Other origins", one_line_each(std::span(report.origins).subspan(1))});
    }
    if (const CheckpointReport* const files = report.checkpoints()) {
        sections.push_back(
            {"What differs, and by what relative distance", differing_tensors(*files)});
    }
    std::ranges::move(findings_of(results), std::back_inserter(sections));
    if (is_about_bits && report.recordings() != nullptr) {
        sections.push_back({"Harmless differences", one_line_each(report.recordings()->harmless)});
    }
    sections.push_back({"Not observed", not_observed(results)});
    return sections;
}

}  // namespace

std::vector<Section> sections_of(const Results& results) {
    std::vector<Section> sections;
    if (results.report) {
        sections = sections_of_comparison(results, *results.report);
    }
    sections.push_back({"The runs' files", where_the_files_are(results.kept_files)});
    std::erase_if(sections, [](const Section& section) { return section.lines.empty(); });
    return sections;
}

}  // namespace twinrun
