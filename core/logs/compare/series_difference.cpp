#include "core/logs/compare/series_difference.h"

#include <algorithm>
#include <cmath>

#include "core/tensors/elements.h"

namespace twinrun {
namespace {

Distance distance_of(double a, double b) {
    const double absolute = gap(a, b);
    const bool is_plain = std::isfinite(absolute) && absolute > 0;
    return {Measure::exact, absolute,
            is_plain ? absolute / std::max(std::abs(a), std::abs(b)) : absolute};
}

}  // namespace

ComparedSeries compare_series(const MatchedSeries& matched, std::vector<GrowthPoint>* growth) {
    ComparedSeries result{matched, {.name_a = matched.a->name, .name_b = matched.b->name}};
    auto& first = result.comparison.first_difference;
    auto& largest = result.comparison.largest_difference;
    for (std::size_t in_a = 0, in_b = 0;
         in_a < matched.a->values.size() && in_b < matched.b->values.size();) {
        const StepIndex step = matched.a->step_of(in_a);
        const StepIndex step_b = matched.b->step_of(in_b) + matched.offset;
        const double a = matched.a->values[in_a];
        const double b = matched.b->values[in_b];
        in_a += step <= step_b ? 1 : 0;
        in_b += step_b <= step ? 1 : 0;
        if (step != step_b) {
            continue;
        }
        if (std::isnan(a) != std::isnan(b) &&
            (std::isnan(a) ? matched.a : matched.b)->steps.empty()) {
            ++result.undecided;
            continue;
        }
        result.steps.push_back(step);
        const Distance distance =
            matched.values.equal(a, b) ? Distance{Measure::equal} : distance_of(a, b);
        if (distance.differs() && (!largest || distance.absolute > largest->absolute)) {
            largest = {step, distance.absolute, matched.values.ulps(a, b)};
            first = first ? first : largest;
        }
        if (growth != nullptr) {
            growth->push_back({.step = step, .loss = distance});
        }
    }
    result.comparison.steps_compared = std::ssize(result.steps);
    result.comparison.left_out =
        result.steps.empty() ? std::optional(LeftOut::no_common_step) : std::nullopt;
    return result;
}

}  // namespace twinrun
