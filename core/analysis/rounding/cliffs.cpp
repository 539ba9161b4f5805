#include "core/analysis/rounding/cliffs.h"

#include <cmath>
#include <limits>
#include <unordered_set>

#include "core/analysis/rounding/magnitudes.h"

namespace twinrun {
namespace {

/// A crossing that is expected less often than this in an op is not taken into account.
constexpr double least_chance = 1e-3;

constexpr double no_cliff = std::numeric_limits<double>::infinity();

/// Ops with a floating-point result that jumps where the input passes a threshold.
bool jumps(std::string_view op) {
    static constexpr auto parts = std::to_array<std::string_view>(
        {"::ceil", "::floor", "::round", "::sgn", "::sign", "::trunc", "fake_quantize",
         "grid_sampler_2d_backward", "hardshrink", "hardsigmoid_backward", "hardswish_backward",
         "hardtanh_backward", "prelu_kernel_backward", "relu_backward", "threshold_backward"});
    return std::ranges::any_of(
        parts, [op](std::string_view part) { return op.find(part) != std::string_view::npos; });
}

bool is_compiled_backward(const OpRecord& op) {
    return op.phase == Phase::backward && op.name.text() == pseudo_ops::compiled;
}

class CliffFinder {
public:
    CliffFinder(const RunStep& run, const Step& counterpart, double noise)
        : run_(&run),
          noise_(noise),
          other_is_compiled_(std::ranges::any_of(counterpart.ops, is_compiled_backward)) {
        for (const OpRecord& op : counterpart.ops) {
            twins_hashes_.insert(op.signs);
            for (const Operand& output : op.outputs) {
                twins_hashes_.insert(output.hash);
            }
        }
        for (std::size_t op = 0; op < run.step.ops.size(); ++op) {
            add(run.step.ops[op], run.flow.inputs[op]);
        }
    }

    [[nodiscard]] double fewest_elements(OpOutput of) const { return cliffs_[of.op][of.output]; }

private:
    void add(const OpRecord& op, const Dataflow::Inputs& inputs) {
        double inherited = no_cliff;
        for (const OpOutput source : inputs.sources) {
            inherited = std::min(inherited, fewest_elements(source));
        }
        std::vector<double>& cliffs = cliffs_.emplace_back();
        const bool chooses = std::ranges::any_of(
            op.inputs, [](const Operand& input) { return epsilon_of(input) > 0; });
        const bool may_jump = inputs.is_from_weights && may_jump_apart(op, inputs.sources);
        for (const Operand& output : op.outputs) {
            const bool is_a_choice = inputs.is_from_weights && chooses && epsilon_of(output) == 0 &&
                                     op.generator == Hash::absent &&
                                     op.name.text() != pseudo_ops::compiled;
            const double elements = elements_in(output);
            const bool may_cross = (may_jump || is_a_choice) &&
                                   !twins_hashes_.contains(output.hash) &&
                                   elements * noise_ >= least_chance;
            cliffs.push_back(may_cross ? std::min(inherited, elements) : inherited);
        }
    }

    [[nodiscard]] bool may_jump_apart(const OpRecord& op, std::span<const OpOutput> sources) const {
        if (is_compiled_backward(op)) {
            return other_is_compiled_;  // Otherwise its ops show where the cliffs are.
        }
        // The backward of a ReLU takes that ReLU's result, whose signs were hashed.
        return jumps(op.name.text()) && std::ranges::none_of(sources, [&](OpOutput source) {
                   const Hash signs = run_->step.ops[source.op].signs;
                   return signs != Hash::absent && twins_hashes_.contains(signs);
               });
    }

    const RunStep* run_;
    double noise_;
    bool other_is_compiled_;
    std::unordered_set<Hash> twins_hashes_;
    std::vector<std::vector<double>> cliffs_;  ///< For each output of each op.
};

}  // namespace

void mark_cliffs(RunStep& run, const Step& counterpart, double noise) {
    const CliffFinder finder(run, counterpart, noise);
    for (Piece& piece : run.pieces) {
        const double elements = piece.writer ? finder.fewest_elements(*piece.writer) : no_cliff;
        piece.cliff_elements = std::isfinite(elements) ? elements : 0;
    }
}

double cliff_allowance(double cliff_elements, double noise) {
    // One element of n weighs 1/√n on average, and some weigh several times that. Where many are
    // crossed, they are about the share `noise` of all, and the average holds better.
    return cliff_elements == 0 ? 0 : std::max(8 / std::sqrt(cliff_elements), 3 * std::sqrt(noise));
}

}  // namespace twinrun
