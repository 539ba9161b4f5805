#include "core/logs/compare/series_difference.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/elements.h"

namespace twinrun {
namespace {

/// Calls `visit(step, value of A, value of B)` for as long as it returns true.
void for_common_steps(const SeriesTwins& twins, const auto& visit) {
    const ScalarSeries& a = *twins.a;
    const ScalarSeries& b = *twins.b;
    std::size_t in_a = 0;
    std::size_t in_b = 0;
    while (in_a < a.values.size() && in_b < b.values.size()) {
        const StepIndex step_a = a.step_of(in_a);
        const StepIndex step_b = b.step_of(in_b) + twins.offset;
        if (step_a == step_b && !visit(step_a, a.values[in_a], b.values[in_b])) {
            return;
        }
        in_a += step_a <= step_b ? 1 : 0;
        in_b += step_b <= step_a ? 1 : 0;
    }
}

using ValuePairs = std::vector<std::pair<double, double>>;

ValuePairs first_common_values(const SeriesTwins& twins) {
    ValuePairs values;
    for_common_steps(twins, [&](StepIndex /*step*/, double a, double b) {
        values.emplace_back(a, b);
        return values.size() < 3;
    });
    return values;
}

/// Whether the first values agree too well for chance. One value is enough if it is equal in every
/// bit and is not a round number such as 0.5. Otherwise it takes three equal values that change
/// from step to step.
bool starts_alike(const ValuePairs& values, const ValueComparer& comparer) {
    const auto is_equal = [&](const auto& pair) {
        return std::isnormal(pair.first) && comparer.equal(pair.first, pair.second);
    };
    if (values.empty() || !is_equal(values.front())) {
        return false;
    }
    const double first = values.front().first;
    return (comparer.is_exact() && std::floor(first * 1024) != first * 1024) ||
           (values.size() == 3 && std::ranges::all_of(values, is_equal) &&
            first != values[1].first && values[1].first != values[2].first);
}

bool first_is_equal(const SeriesTwins& twins) {
    const ValuePairs values = first_common_values(twins);
    return !values.empty() && twins.values.equal(values[0].first, values[0].second);
}

Distance distance_of(double a, double b) {
    const double absolute = gap(a, b);
    const bool is_plain = std::isfinite(absolute) && absolute > 0;
    return {Measure::exact, absolute,
            is_plain ? absolute / std::max(std::abs(a), std::abs(b)) : absolute};
}

}  // namespace

SeriesDifference compare_series(const SeriesTwins& twins, std::vector<GrowthPoint>* growth) {
    SeriesDifference result{.comparison = {.name_a = twins.a->name, .name_b = twins.b->name}};
    const std::size_t most = std::min(twins.a->values.size(), twins.b->values.size());
    result.steps.reserve(most);
    if (growth != nullptr) {
        growth->reserve(most);
    }
    auto& first = result.comparison.first_difference;
    auto& largest = result.comparison.largest_difference;
    for_common_steps(twins, [&](StepIndex step, double a, double b) {
        if (std::isnan(a) != std::isnan(b) && (std::isnan(a) ? twins.a : twins.b)->steps.empty()) {
            ++result.undecided;
            return true;
        }
        result.steps.push_back(step);
        const Distance distance =
            twins.values.equal(a, b) ? Distance{Measure::equal} : distance_of(a, b);
        if (distance.differs() && (!largest || distance.absolute > largest->absolute)) {
            largest = {step, distance.absolute, twins.values.ulps(a, b)};
            first = first ? first : largest;
        }
        if (growth != nullptr) {
            growth->push_back({.step = step, .loss = distance});
        }
        return true;
    });
    result.comparison.steps_compared = std::ssize(result.steps);
    return result;
}

StepIndex find_step_offset(SeriesTwins losses) {
    if (first_is_equal(losses)) {
        return 0;
    }
    for (const StepIndex offset : {1, -1}) {
        losses.offset = offset;
        if (starts_alike(first_common_values(losses), losses.values)) {
            return offset;
        }
    }
    return 0;
}

bool agree_only_in_order(const SeriesTwins& losses) {
    ValuePairs values;
    const std::size_t count = std::min({losses.a->values.size(), losses.b->values.size(), 3UL});
    for (std::size_t index = 0; index < count; ++index) {
        values.emplace_back(losses.a->values[index], losses.b->values[index]);
    }
    return !first_is_equal(losses) && starts_alike(values, losses.values);
}

}  // namespace twinrun
