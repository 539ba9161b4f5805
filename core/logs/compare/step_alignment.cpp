#include "core/logs/compare/step_alignment.h"

#include <cmath>

namespace twinrun {
namespace {

using ValuePairs = std::vector<std::pair<double, double>>;

/// The first three values at common steps, or in their order whatever their steps.
ValuePairs first_values(const MatchedSeries& matched, bool by_order) {
    const std::size_t count =
        std::min(matched.a->values.size(), by_order ? matched.b->values.size() : SIZE_MAX);
    ValuePairs values;
    for (std::size_t index = 0; index < count && values.size() < 3; ++index) {
        if (const auto partner = by_order
                                     ? matched.b->values[index]
                                     : matched.b->at(matched.a->step_of(index) - matched.offset)) {
            values.emplace_back(matched.a->values[index], *partner);
        }
    }
    return values;
}

/// Whether the first values agree too well for chance. One value is enough if it is equal in every
/// bit and is not a round number such as 0.5. Otherwise it takes three equal values that change
/// from step to step.
bool starts_alike(const MatchedSeries& matched, bool by_order) {
    const ValuePairs values = first_values(matched, by_order);
    const auto is_equal = [&](const auto& pair) {
        return std::isnormal(pair.first) && matched.values.equal(pair.first, pair.second);
    };
    if (values.empty() || !is_equal(values.front())) {
        return false;
    }
    const double first = values.front().first;
    return (matched.values.is_exact() && std::floor(first * 1024) != first * 1024) ||
           (values.size() == 3 && std::ranges::all_of(values, is_equal) &&
            first != values[1].first && values[1].first != values[2].first);
}

/// Whether a log numbers its losses 0, 1, 2 and so on, as it does if it had no step numbers.
bool has_steps_from_zero(const RunOverview& run) {
    const ScalarSeries& loss = run.losses.front();
    return run.info.kind == RunKind::log && loss.step_of(0) == 0 &&
           loss.end_step() == std::ssize(loss.values);
}

/// Replaces each step N with `numbers[N]`. Steps beyond the list go on at its last stride.
void take_step_numbers(RunOverview& run, const std::vector<StepIndex>& numbers) {
    const StepIndex last = std::ssize(numbers) - 1;
    const StepIndex stride = std::min(last > 0 ? numbers[last] - numbers[last - 1] : 1, 1L << 24);
    for (ScalarSeries& series : run.losses) {
        for (StepIndex& step : series.steps) {
            step = numbers[std::clamp(step, 0L, last)] + std::min(step, 0L) +
                   std::clamp(step - last, 0L, 1L << 36) * stride;
        }
    }
}

}  // namespace

StepIndex align_steps(RunOverview& a, RunOverview& b, MatchedSeries losses,
                      std::vector<Caveat>& notes) {
    if (const ValuePairs values = first_values(losses, false);
        !values.empty() && losses.values.equal(values[0].first, values[0].second)) {
        return 0;
    }
    const bool renumbers_a = has_steps_from_zero(a);
    const std::vector<StepIndex>& numbers = (renumbers_a ? losses.b : losses.a)->steps;
    if (renumbers_a != has_steps_from_zero(b) && !numbers.empty() && starts_alike(losses, true)) {
        take_step_numbers(renumbers_a ? a : b, numbers);
        notes.push_back({Limit::renumbered_steps, renumbers_a ? Side::a : Side::b});
        return 0;
    }
    for (const StepIndex offset : {1, -1}) {
        losses.offset = offset;
        if (starts_alike(losses, false)) {
            notes.push_back({Limit::shifted_steps, Side::a, offset});
            return offset;
        }
    }
    return 0;
}

}  // namespace twinrun
