// The words for what zooming in, replays, copies and a reference have shown.

#include <fmt/ranges.h>

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

std::string range_of(double lowest, double highest) {
    const std::string low = short_number(lowest);
    const std::string high = short_number(highest);
    return low == high ? low : low + " to " + high;
}

std::string describe_spread(const Replays& replays) {
    if (replays.differing_elements == 0) {
        return fmt::format("{} replays on the same inputs gave one result.", replays.count);
    }
    return fmt::format(
        "{} replays on the same inputs gave {} distinct results: {} of {} differ, by at most {} "
        "and {} ULP.",
        replays.count, replays.distinct_results, replays.differing_elements,
        counted(replays.elements, "element"), short_number(replays.largest_absolute),
        short_count(static_cast<double>(replays.largest_ulps)));
}

Lines describe_replays(const Explanation& explanation) {
    Lines lines;
    std::vector<double> errors;
    for (const Replays& replays : explanation.replays) {
        std::string line = describe_spread(replays);
        if (!replays.errors.empty()) {
            const auto [least, largest] = std::ranges::minmax(replays.errors);
            line +=
                fmt::format(" The relative error against float64 is {}.", range_of(least, largest));
            errors.insert(errors.end(), {least, largest});
        }
        lines.push_back(explanation.replays.size() == 1
                            ? line
                            : fmt::format("Set up as run {}: {}", name_of(replays.run), line));
    }
    if (!explanation.why_not.empty() || lines.empty()) {
        lines.push_back(explanation.why_not);
        return lines;
    }
    const Replays& first = explanation.replays.front();
    constexpr double alike = 10;
    if (first.contested_cells > 0) {
        lines.push_back(
            fmt::format("Several values are written to {}. Any of them may stay, so no result is "
                        "the right one.",
                        counted(first.contested_cells, "cell")));
    } else if (lines.size() == 1 && first.distinct_results == 1) {
        lines.emplace_back(
            "The difference did not show again; a race can hide, as on an idle machine.");
    } else if (!errors.empty() && std::ranges::max(errors) <= alike * std::ranges::min(errors)) {
        lines.emplace_back("All are about as close, so neither run is the wrong one.");
    }
    return lines;
}

Lines describe_other_runs(const Results& results) {
    Lines lines;
    const std::string subject = subject_of(leading_series(results));
    if (const auto copies = copies_of(results)) {
        lines.push_back(fmt::format("{} of the {} other copies parted from run A.",
                                    copies->diverged, copies->count - 1));
        if (copies->last.highest > 0) {
            lines.back() +=
                fmt::format(" {} is {} at step {}.", subject,
                            range_of(copies->last.lowest, copies->last.highest), copies->last.step);
        }
    }
    if (const OtherGrowth* const reference = find_other(results, OtherKind::reference)) {
        const auto gap = last_gap(results, *reference);
        lines.push_back(gap ? fmt::format("{} from {} is {} at step {}.", subject, reference->label,
                                          short_number(gap->distance), gap->step)
                            : "Nothing could be compared with " + reference->label + ".");
    }
    return lines;
}

/// Empty without a reference, or a sentence with a space before it.
std::string whether_it_matters(const Results& results) {
    const auto gaps = final_loss_gaps(results);
    if (!gaps) {
        return "";
    }
    const std::string& other = find_other(results, OtherKind::reference)->label;
    if (gaps->reference == 0) {
        return fmt::format(
            " With {}, the final loss equals run A's, so it gives no scale for the gap of {} "
            "between runs A and B.",
            other, short_number(gaps->twins));
    }
    const double share = gaps->twins / gaps->reference;
    const char* answer = "about as much as";
    if (share < 0.1) {
        answer = "far less than";
    } else if (!(share <= 3)) {
        answer = "more than";
    }
    return fmt::format(
        " It matters {} {} does: the two runs' final losses are {} apart, against {} for {}.",
        answer, other, short_number(gaps->twins), short_number(gaps->reference), other);
}

/// The first dimension of data counts its samples.
std::string describe_element(const OperandDifference& operand, const Finding& origin) {
    const bool is_data = origin.op == pseudo_ops::batch ||
                         (origin.cause == Cause::data && operand.kind == KeptKind::inputs);
    if (!is_data || operand.at.size() < 2) {
        return fmt::format("element [{}]", fmt::join(operand.at, ", "));
    }
    return fmt::format("sample {}, position {}", operand.at.front(),
                       fmt::join(std::span(operand.at).subspan(1), ", "));
}

std::string describe_operand(const OperandDifference& operand, const Finding& origin) {
    const std::string name =
        fmt::format("{} {}", operand.kind == KeptKind::inputs ? "Input" : "Output", operand.number);
    if (operand.layout_a != operand.layout_b) {
        return fmt::format("{} is {} in run A and {} in run B.", name, operand.layout_a,
                           operand.layout_b);
    }
    const std::string values = fmt::format("{} in run A, {} in run B", operand.a, operand.b);
    if (operand.elements == 1) {
        return fmt::format("{}: {}.", name, values);
    }
    return fmt::format("{}, {}, differs in {} of {} elements{} {}: {}.", name, operand.layout_a,
                       operand.differing, operand.elements,
                       operand.differing == 1 ? ", at" : ", most at",
                       describe_element(operand, origin), values);
}

std::vector<std::string> describe_zoom(const Zoom& zoom) {
    const std::string first = fmt::format("At level {}, the runs parted at step {}. ",
                                          name_of(zoom.from_level), zoom.first_parted_at);
    switch (zoom.outcome) {
        case ZoomOutcome::same_runs:
            return {first + "Run again with their ops, they repeated that in every bit."};
        case ZoomOutcome::other_runs:
            return {
                first +
                fmt::format("Run again with their ops, they gave other results than before. This "
                            "report is of that second pair, which ends at step {}.",
                            zoom.last_step)};
        case ZoomOutcome::hid:
            return {first + fmt::format("Run again with their ops up to step {}, they did not "
                                        "part. Recording can change a race's timing.",
                                        zoom.last_step)};
        default:
            return {first + "They were not run again to that step. " + zoom.why_not};
    }
}

std::vector<std::string> describe_values(const OriginValues& values, const Finding& origin) {
    if (!values.why_not.empty()) {
        return {"The op's tensors were not kept. " + values.why_not};
    }
    std::vector<std::string> lines;
    for (const OperandDifference& operand : values.operands) {
        // An op through which values arrive has them both as its input and as its output.
        const auto is_its_input = [&](OperandDifference input) {
            return std::exchange(input.kind, KeptKind::outputs) == KeptKind::inputs &&
                   input == operand;
        };
        if (std::ranges::none_of(values.operands, is_its_input)) {
            lines.push_back(describe_operand(operand, origin));
        }
    }
    if (values.are_from_other_runs && !lines.empty()) {
        lines.emplace_back(
            "These come from running both again: they parted at the same call, with other values.");
    }
    if (values.beyond_budget > 0) {
        lines.push_back(fmt::format("To see {} of this op, raise --budget.",
                                    counted(values.beyond_budget, "more differing tensor")));
    }
    return lines;
}

}  // namespace

void add_trial_sections(Answer& answer, const Results& results) {
    const TrialResults& trials = results.trials;
    if (const Finding* const first = results.first_difference();
        first != nullptr && trials.origin_values) {
        std::ranges::move(describe_values(*trials.origin_values, *first),
                          std::back_inserter(answer.values));
    }
    answer.detail += whether_it_matters(results);
    answer.sections.insert(answer.sections.end(),
                           {{"Zoomed in", trials.zoom ? describe_zoom(*trials.zoom) : Lines()},
                            {"The origin, replayed",
                             trials.explanation ? describe_replays(*trials.explanation) : Lines()},
                            {"Does it matter?", describe_other_runs(results)}});
}

}  // namespace twinrun
