// The words for how a difference grows.

#include <cmath>
#include <numbers>

#include "core/report/wording/parts.h"

namespace twinrun {

std::string subject_of(Series series) {
    return series == Series::loss ? "The loss's gap"
                                  : "The relative distance of the " + name_of(series);
}

std::string loss_story(const Results& results, const Report& report) {
    if (!report.first_loss_difference || !report.largest_loss_difference) {
        const std::int64_t steps = std::ranges::count_if(
            results.growth,
            [](const GrowthPoint& point) { return point.loss.measure != Measure::none; });
        return steps == 0 ? "The losses were not compared: they could not be paired one to one."
                          : fmt::format("The loss does not show it in {}.", counted(steps, "step"));
    }
    const LossDifference& first = *report.first_loss_difference;
    const LossDifference& largest = *report.largest_loss_difference;
    std::string story = fmt::format("The loss shows it at step {}", first.step);
    // Beyond a few thousand, ULPs say less than the plain gap.
    if (first.ulps && *first.ulps < 10'000) {
        story += fmt::format(" ({} ULP)", *first.ulps);
    } else if (std::isfinite(first.absolute)) {
        story += fmt::format(" ({} apart)", short_number(first.absolute));
    }
    if (!std::isfinite(largest.absolute)) {
        story += fmt::format(", and one run's loss is not finite at step {}", largest.step);
    } else if (largest.step != first.step) {
        story += fmt::format(" and is {} apart by step {}", short_number(largest.absolute),
                             largest.step);
    }
    return story + ".";
}

std::string blow_up(const Results& results) {
    StepIndex step = results.steps();
    const auto is_lost = [&](std::size_t run) {
        return !std::isfinite(results.loss_at(run, step - 1).value_or(0));
    };
    while (is_lost(0) && is_lost(1)) {
        --step;
    }
    return step == results.steps()
               ? ""
               : fmt::format(" From step {} on, the loss is not finite in either run.", step);
}

Section growth_section(const Results& results) {
    const GrowthStory story = story_of(results).value_or(GrowthStory());
    Lines lines;
    Lines crossings;
    for (std::size_t index = 0; index < story.crossings.size(); ++index) {
        // If one step crosses several powers, only the highest is named.
        const auto [power, step] = story.crossings[index];
        if (index + 1 == story.crossings.size() || story.crossings[index + 1].step != step) {
            crossings.push_back(fmt::format("{} at {}{}",
                                            power == 0 ? "1" : fmt::format("1e{}", power),
                                            crossings.empty() ? "step " : "", step));
        }
    }
    if (!crossings.empty()) {
        lines.push_back(fmt::format("{} passed {}.", subject_of(leading_series(results)),
                                    join(crossings, ", ")));
    }
    if (const auto& rate = story.rate) {
        const double steps = std::numbers::ln10 / std::log(rate->factor_per_step);
        lines.push_back(fmt::format(
            "From step {} to {} it grew tenfold every {} steps (R² {:.2f}).", rate->first_step,
            rate->last_step, steps < 100 ? fmt::format("{:.2g}", steps) : short_count(steps),
            rate->r_squared));
    }
    if (const auto flip =
            results.recordings() != nullptr ? results.recordings()->first_flip : std::nullopt;
        flip && results.has_verdict(Verdict::diverged)) {
        lines.push_back(
            fmt::format("{} first differed at step {}{}{}{}{}. From there on, the runs take "
                        "different branches.",
                        flip->kind == FlipKind::max_pool ? "A max-pool's choice" : "A ReLU's sign",
                        flip->step, flip->module.empty() ? "" : ", in layer ", flip->module,
                        flip->source.empty() ? "" : " at ", short_place(flip->source)));
    }
    return {"Why it grew", lines};
}

}  // namespace twinrun
