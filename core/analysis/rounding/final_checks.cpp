#include "core/analysis/rounding/final_checks.h"

#include "core/analysis/rounding/tally.h"

namespace twinrun {
namespace {

/// Control runs end before the program saves its results. So the results' floor is taken to be
/// the furthest that rounding was seen to carry the outputs, the gradients or the weights.
double floor_of_outputs(const RoundingReport& rounding, const Floors& floors) {
    constexpr double of_float32 = 0x1p-23;
    double floor = std::max(of_float32, rounding.resolution.value_or(0) / floors_allowed);
    for (const auto* points : {&floors.floor, &floors.growth}) {
        for (const GrowthPoint& point : *points) {
            floor = std::max(
                {floor, point.outputs.relative, point.gradients.relative, point.weights.relative});
        }
    }
    return floor;
}

std::optional<Finding> judge_outputs(const RunFacts& facts, RoundingReport& rounding) {
    const double floor = floor_of_outputs(
        rounding, facts.floors_of_outputs != nullptr ? *facts.floors_of_outputs : rounding.floors);
    const StepIndex last_step = std::max<StepIndex>(0, facts.bits.steps_compared - 1);
    for (const OutputComparison& output : facts.outputs) {
        const auto& gap = output.largest_gap;
        // Rearranged weights are saved in another order, and were judged by their sorted values.
        const bool can_judge = gap && floors_allowed * floor < most_telling_limit &&
                               !(rounding.has_rearranged_weights && gap->place.a.empty());
        if (can_judge && gap->distance > floors_allowed * floor) {
            Finding finding = finding_in_output(output.name, gap->place, last_step);
            finding.evidence.excess = {
                .layer = output.name, .distance = gap->distance, .floor = floor};
            return finding;
        }
        rounding.outputs_judged += can_judge ? 1 : 0;
        rounding.outputs_not_judged += output.differs && !can_judge ? 1 : 0;
    }
    return std::nullopt;
}

/// A difference that no rounding can cause, whatever its size.
std::optional<Finding> never_rounding(const RunFacts& facts, const RoundingReport& rounding) {
    for (const Finding& origin : facts.bits.origins) {
        // An op that only one run has proves nothing, since two versions share few ops.
        const bool draws_other_numbers =
            origin.evidence.symptom == Symptom::generator_state ||
            (origin.cause == Cause::random_state && !rounding.not_repeating.empty());
        if (draws_other_numbers || (origin.is_in_an_output() && facts.have_one_command)) {
            return origin;
        }
    }
    return facts.lone_nonfinite;
}

}  // namespace

void apply_final_checks(const RunFacts& facts, RoundingReport& rounding) {
    if (rounding.first_beyond || rounding.undecided == Undecided::nothing_paired) {
        return;
    }
    rounding.first_beyond = never_rounding(facts, rounding);
    if (!rounding.first_beyond && rounding.within == true && facts.end_together) {
        rounding.first_beyond = judge_outputs(facts, rounding);
    }
    if (rounding.first_beyond) {
        rounding.within = false;
        rounding.undecided.reset();
    } else if (rounding.within == true) {
        if (!facts.end_together) {
            rounding.undecided = Undecided::other_lengths;
        } else if (!rounding.not_repeating.empty()) {
            rounding.undecided = Undecided::not_repeating;
        } else if (2 * rounding.steps_with_power < rounding.steps_compared) {
            rounding.undecided = Undecided::few_steps_judged;
        } else if (rounding.has_unjudged_rows && !rounding.has_judged_a_read_out &&
                   rounding.outputs_judged == 0) {
            rounding.undecided = Undecided::few_rows_judged;
        }
        rounding.within = rounding.undecided ? std::nullopt : rounding.within;
    }
    rounding.resolution = rounding.within == true ? rounding.resolution : std::nullopt;
}

}  // namespace twinrun
