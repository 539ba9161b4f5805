// The words for what two runs printed and wrote.

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

/// As in "out/last.pt, at classes.0".
std::string place_in_file(const std::string& name, const std::string& where) {
    return where.empty() ? name : name + ", at " + where;
}

/// Values stand side by side. An output that has none to show, as a tensor, gets a line.
void add_output(Section& section, const OutputComparison& output) {
    const OutputPlace& place = output.first;
    const std::string name = place_in_file(
        output.name == printed_output ? "The printed text" : output.name, place.where);
    if (place.a.empty() && place.b.empty()) {
        section.lines.push_back(place.only_in ? name + ": only in run " + name_of(*place.only_in)
                                              : name);
    } else {
        section.table.rows.push_back({name, place.only_in == Side::b ? "(missing)" : place.a,
                                      place.only_in == Side::a ? "(missing)" : place.b});
    }
}

}  // namespace

std::optional<Wording> words_for_output(const Evidence& seen, const Finding& finding) {
    if (!seen.is({Symptom::printed_result, Symptom::saved_result})) {
        return std::nullopt;
    }
    const bool is_printed = seen.symptom == Symptom::printed_result;
    const std::string place = place_in_file(seen.output, seen.subject);
    std::string clause = is_printed ? "the printed text differs at " + seen.subject
                                    : "they write other contents to " + place;
    if (seen.only_in) {
        clause = fmt::format("only run {} {}", name_of(*seen.only_in),
                             is_printed ? "prints its " + seen.subject : "writes " + place);
    }
    if (finding.is_beyond_rounding()) {
        return Wording{clause, "Compare the code that computes this result in the two versions."};
    }
    return Wording{clause,
                   "Look at the code that makes this result, for an unseeded generator, a set, the "
                   "clock, or another thread or process. If it is only a time, print it with a "
                   "name such as time, or with its unit."};
}

std::vector<Location> both_outputs(const Finding& finding) {
    const Evidence& seen = finding.evidence;
    std::vector<Location> lines;
    for (const auto& [run, text] : {std::pair(Side::a, &seen.a), {Side::b, &seen.b}}) {
        if (finding.is_in_an_output() && !text->empty()) {
            lines.push_back({fmt::format("Run {}: {}", name_of(run), *text)});
        }
    }
    return lines;
}

std::string outputs_compared(const Report& report) {
    const bool has_printed =
        std::ranges::count(report.outputs, printed_output, &OutputComparison::name) > 0;
    const std::int64_t files = std::ssize(report.outputs) - (has_printed ? 1 : 0);
    if (files > 0) {
        return fmt::format(
            " {} that they wrote {} equal too.",
            (has_printed ? "Their printed text and " : "The ") + counted(files, "file"),
            has_printed || files > 1 ? "are" : "is");
    }
    return has_printed
               ? " Their printed text is equal too, and twinrun has no files of theirs to compare."
               : " What they printed and wrote was not compared.";
}

Section outputs_section(const Report& report) {
    Section section{.title = "Outputs that differ",
                    .table = {.headings = {"First at", "Run A", "Run B"}, .quoted_columns = 2}};
    for (const OutputComparison& output : report.outputs) {
        if (output.differs) {
            add_output(section, output);
        }
    }
    return section;
}

}  // namespace twinrun
