#include "core/analysis/rounding/long_sums.h"

#include <cmath>
#include <limits>

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/rounding/magnitudes.h"
#include "core/base/collect.h"

namespace twinrun {
namespace {

/// About how many terms go into one element of that output, as the sizes alone tell.
double terms_of(const OpRecord& op, const Operand& output) {
    const std::string& name = op.name.text();
    if (op.inputs.empty() || elements_in(output) == 0 || !op_sums(name)) {
        return 0;
    }
    auto sizes = collect(op.inputs, [](const Operand& input) { return elements_in(input); });
    std::ranges::sort(sizes, std::greater());
    if (sizes.size() > 1 &&
        (name.ends_with("mm") || name.find("convolution") != std::string::npos)) {
        return std::sqrt(sizes[0] * sizes[1] / elements_in(output));
    }
    // A norm's small outputs are its statistics, from which the large one is computed.
    double fewest = elements_in(output);
    for (const Operand& other : op.outputs) {
        fewest = elements_in(other) > 0 && op.phase != Phase::backward
                     ? std::min(fewest, elements_in(other))
                     : fewest;
    }
    return sizes[0] / fewest;
}

}  // namespace

void mark_long_sums(RunStep& run) {
    std::vector<std::vector<double>> longest;
    for (const OpRecord& op : run.step.ops) {
        double inherited = 0;
        for (const auto [source, output] : run.flow.inputs[longest.size()].sources) {
            inherited = std::max(inherited, longest[source][output]);
        }
        longest.push_back(collect(op.outputs, [&](const Operand& output) {
            return std::max(inherited, terms_of(op, output));
        }));
    }
    for (Piece& piece : run.pieces) {
        piece.longest_sum = piece.writer ? longest[piece.writer->op][piece.writer->output] : 0;
    }
}

double error_of_sum(double terms, double epsilon) {
    // Each addition rounds, and those errors add up like the steps of a random walk.
    return std::sqrt(terms) / 16 * std::min<double>(epsilon, std::numeric_limits<float>::epsilon());
}

}  // namespace twinrun
