#include "core/report/closer_look_sentences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "core/report/inspection.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

std::string layout_of(const Tensor& tensor) {
    return LayoutParts{name_of(tensor.dtype), tensor.shape}.text_without_strides();
}

std::optional<OperandDifference> compare_operand(const KeptTensor& a, const KeptTensor& b) {
    OperandDifference found{a.kind, a.number, layout_of(*a.tensor), layout_of(*b.tensor)};
    if (!are_alike(*a.tensor, *b.tensor)) {
        return found;
    }
    const TensorDifference difference = compare_tensors(*a.tensor, *b.tensor);
    if (difference.differing == 0) {
        return std::nullopt;
    }
    found.elements = element_count(*a.tensor);
    found.differing = difference.differing;
    found.at = coordinates_of(difference.worst, a.tensor->shape);
    found.a = describe_value(*a.tensor, difference.worst);
    found.b = describe_value(*b.tensor, difference.worst);
    return found;
}

/// The first dimension of data counts its samples.
std::string describe_element(const OperandDifference& operand, const Origin& origin) {
    const bool is_data = origin.op == pseudo_ops::batch ||
                         (origin.cause == Cause::data && operand.kind == KeptKind::inputs);
    if (!is_data || operand.at.size() < 2) {
        return fmt::format("element [{}]", fmt::join(operand.at, ", "));
    }
    return fmt::format("sample {}, position {}", operand.at.front(),
                       fmt::join(std::span(operand.at).subspan(1), ", "));
}

std::string describe_operand(const OperandDifference& operand, const Origin& origin) {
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

}  // namespace

StepRange steps_to_zoom_into(const Origin& origin) {
    return {std::max<StepIndex>(0, origin.step - steps_around_a_difference),
            origin.step + steps_around_a_difference};
}

std::string what_the_level_covers(Level level) {
    if (level == Level::ops) {
        return "";
    }
    return level == Level::state ? " of the losses, batches and weights"
                                 : " of the layers, gradients and weights";
}

std::string how_to_zoom_in(const Results& results, const Origin& origin) {
    const RunInfo& a = results.runs.front().info;
    const RunInfo& b = results.runs.back().info;
    const RunSetup setup(a);
    const auto [first, last] = steps_to_zoom_into(origin);
    std::vector<std::string> words{"twinrun",  "run",
                                   "--level",  name_of(origin.level),
                                   "--detail", fmt::format("{}:{}", first, last),
                                   "--steps",  std::to_string(last + 1),
                                   "-o",       "zoom.h5"};
    if (!setup.experiment.empty() || a.command.empty()) {
        return fmt::format("To find the op and the line, run them again with --detail {}:{}.",
                           first, last);
    }
    if (setup.kernels && setup.kernels != KernelPlan{KernelMode::stock}) {
        words.insert(words.end(), {"--kernels", setup.kernels->text()});
    }
    if (!b.command.empty() && b.command != a.command) {
        words.insert(words.end(), {"--command-b", quote_command(b.command)});
    }
    words.emplace_back("--");
    words.insert(words.end(), a.command.begin(), a.command.end());
    return "To find the op and the line: " + quote_command(words);
}

std::vector<std::string> describe_zoom(const Zoom& zoom) {
    const std::string first = fmt::format("At level {}, the runs parted at step {}. ",
                                          name_of(zoom.from_level), zoom.first_parted_at);
    switch (zoom.outcome) {
        case ZoomOutcome::same_runs:
            return {first + "Run again with their ops, they did so in every bit as before."};
        case ZoomOutcome::other_runs:
            return {first + fmt::format("Run again with their ops, they went another way. This "
                                        "report is of that second pair, which ends at step {}.",
                                        zoom.last_step)};
        case ZoomOutcome::hid:
            return {first + fmt::format("Run again with their ops up to step {}, they did not: the "
                                        "difference hid. Recording can change a race's timing.",
                                        zoom.last_step)};
        default:
            return {first + "They were not run again to that step. " + zoom.why_not};
    }
}

std::vector<OperandDifference> compare_operands(std::span<const KeptTensor> kept) {
    std::vector<OperandDifference> all;
    for (const KeptTensor& a : kept) {
        const auto b = std::ranges::find_if(kept, [&](const KeptTensor& other) {
            return other.run == Side::b && other.kind == a.kind && other.number == a.number;
        });
        if (a.run == Side::a && b != kept.end()) {
            if (auto difference = compare_operand(a, *b)) {
                all.push_back(std::move(*difference));
            }
        }
    }
    return all;
}

std::vector<std::string> describe_values(const OriginValues& values, const Origin& origin) {
    if (!values.why_not.empty()) {
        return {"They were not kept. " + values.why_not};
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
    return lines;
}

}  // namespace twinrun
