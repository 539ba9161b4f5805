#include "core/logs/compare/log_origin.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/logs/compare/series_traits.h"
#include "core/logs/series_name.h"

namespace twinrun {
namespace {

/// Sorts the series that differs earliest to the front. Within one step, a sample index says most
/// about the cause, then a learning rate, and then the loss, which is the first series.
auto order_of_difference(const ComparedSeries& series) {
    const auto& first = series.comparison.first_difference;
    return std::tuple(!first, first ? first->step : 0, !is_sample_index(*series.matched.a),
                      !is_learning_rate(*series.matched.a));
}

Evidence evidence_of(const MatchedSeries& matched, const LossDifference& gap, bool is_loss) {
    const std::string name =
        is_loss && matched.a->name.starts_with("column ") ? "loss" : matched.a->name;
    if (name.ends_with(text_suffix)) {
        return {.symptom = Symptom::logged_text,
                .series = name.substr(0, name.size() - text_suffix.size())};
    }
    if (std::isfinite(gap.absolute) && gap.absolute != 0 &&
        matched.a->precision.dtype != DType::int64 && !is_learning_rate(*matched.a)) {
        return {.symptom = Symptom::logged_gap, .series = name, .gap = gap};
    }
    return {.symptom = Symptom::logged_values,
            .a = format_number(matched.a->at(gap.step).value_or(0)),
            .b = format_number(matched.b->at(gap.step - matched.offset).value_or(0)),
            .series = name};
}

/// Says what the logs show about the steps before the first difference, which is at `step`.
LogHistory history_before(StepIndex step, const ComparedSeries& loss,
                          std::optional<StepIndex> last_equal) {
    const std::vector<StepIndex>& steps = loss.steps;
    if (!last_equal) {
        return step > 1 ? LogHistory::starts_late : LogHistory::differs_at_once;
    }
    if (!loss.matched.values.is_exact()) {
        return LogHistory::rounded;
    }
    if (*last_equal + 1 < step) {
        return LogHistory::has_gap;
    }
    return steps.size() > 1 && steps[1] == step && steps[0] <= 1 ? LogHistory::only_first_is_equal
                                                                 : LogHistory::equal;
}

}  // namespace

void explain_first_difference(const std::vector<ComparedSeries>& all, const RunOverview& a,
                              Report& report, LogReport& logs) {
    const auto first = std::ranges::min_element(all, {}, order_of_difference);
    const std::optional<LossDifference> gap =
        first == all.end() ? std::nullopt : first->comparison.first_difference;
    if (!gap) {
        return;
    }
    const StepIndex step = gap->step;
    const ScalarSeries& differing = *first->matched.a;
    Finding origin{.step = step,
                   .evidence = evidence_of(first->matched, *gap, first == all.begin())};
    for (const ComparedSeries& series : all) {
        const std::vector<StepIndex>& steps = series.steps;
        if (const auto next = std::ranges::lower_bound(steps, step); next != steps.begin()) {
            logs.last_equal_step = std::max(logs.last_equal_step, std::optional(*(next - 1)));
        }
        origin.evidence.sample_indices_agree |= is_sample_index(*series.matched.a) &&
                                                !is_sample_index(differing) &&
                                                std::ranges::binary_search(steps, step);
    }
    origin.evidence.history = history_before(step, all.front(), logs.last_equal_step);
    origin.evidence.last_equal_step = origin.evidence.history == LogHistory::only_first_is_equal
                                          ? all.front().steps.front()
                                          : logs.last_equal_step.value_or(0);
    if (is_sample_index(differing)) {
        origin.cause = Cause::data;
    } else if (is_learning_rate(differing)) {
        origin.cause = Cause::state;
    }
    origin.certainty = origin.cause == Cause::unknown ? Certainty::unknown : Certainty::observed;
    report.origins.push_back(std::move(origin));

    // The user cannot search the log for a step number that was only counted.
    if (a.steps_were_counted) {
        const auto place =
            std::ranges::lower_bound(differing.steps, step) - differing.steps.begin();
        report.caveats.insert(report.caveats.begin(),
                              {Limit::counted_steps, Side::a, place + 1, differing.name});
    }
}

}  // namespace twinrun
