#include "core/logs/compare/log_origin.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/base/text.h"
#include "core/logs/compare/series_traits.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

struct FirstDifference {
    const ComparedSeries* series = nullptr;
    LossDifference difference;
};

/// Of several at one step, a sample index or a learning rate says most, and then the loss.
std::optional<FirstDifference> find_first(const std::vector<ComparedSeries>& all) {
    const auto order = [](const FirstDifference& first) {
        const ScalarSeries& series = *first.series->twins.a;
        return std::tuple(first.difference.step, !is_sample_index(series),
                          !is_learning_rate(series));
    };
    std::optional<FirstDifference> first;
    for (const ComparedSeries& series : all) {
        if (const auto& difference = series.difference.comparison.first_difference) {
            const FirstDifference candidate{&series, *difference};
            first = !first || order(candidate) < order(*first) ? candidate : first;
        }
    }
    return first;
}

std::optional<StepIndex> last_step_before(const ComparedSeries& series, StepIndex step) {
    const std::vector<StepIndex>& steps = series.difference.steps;
    const auto next = std::ranges::lower_bound(steps, step);
    return next == steps.begin() ? std::nullopt : std::optional(*std::prev(next));
}

std::string three_digits(double value) {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 3).ptr};
}

std::string evidence_of(const FirstDifference& first, bool is_loss) {
    const SeriesTwins& twins = first.series->twins;
    const LossDifference& difference = first.difference;
    const bool is_unnamed = is_loss && twins.a->name.starts_with("column ");
    const std::string name = is_unnamed ? "loss" : twins.a->name;
    if (name.ends_with(text_suffix)) {
        return name.substr(0, name.size() - text_suffix.size()) + " differs";
    }
    if (!std::isfinite(difference.absolute) || difference.absolute == 0 ||
        twins.a->precision.dtype == DType::int64 || is_learning_rate(*twins.a)) {
        return name + " is " + format_number(twins.a->at(difference.step).value_or(0)) +
               " in run A and " +
               format_number(twins.b->at(difference.step - twins.offset).value_or(0)) + " in run B";
    }
    constexpr std::uint64_t most_ulps_to_tell = 10'000;
    if (difference.ulps && *difference.ulps <= most_ulps_to_tell) {
        return name + " differs by " + std::to_string(*difference.ulps) + " ULP";
    }
    return name + " differs by " + three_digits(difference.absolute);
}

std::string ordinal(std::int64_t number) {
    constexpr std::array endings{"th", "st", "nd", "rd"};
    const bool is_plain = number % 10 > 3 || number % 100 / 10 == 1;
    return std::to_string(number) + endings.at(is_plain ? 0 : number % 10);
}

/// A step that was counted is printed nowhere in the log.
std::string where_to_look(const FirstDifference& first, const RunOverview& a) {
    if (a.end.message.find(counted_remark) == std::string::npos) {
        return "";
    }
    const ScalarSeries& series = *first.series->twins.a;
    const auto index =
        std::ranges::lower_bound(series.steps, first.difference.step) - series.steps.begin();
    return "Steps were counted: in run A, this is the " + ordinal(index + 1) + " logged value of " +
           series.name + ".";
}

bool has_equal_indices(const std::vector<ComparedSeries>& all, StepIndex step) {
    return std::ranges::any_of(all, [&](const ComparedSeries& series) {
        return is_sample_index(*series.twins.a) &&
               std::ranges::binary_search(series.difference.steps, step);
    });
}

/// What the steps before the first difference rule out.
std::string what_came_before(const std::vector<ComparedSeries>& all, StepIndex step,
                             std::optional<StepIndex> last_equal) {
    const ComparedSeries& loss = all.front();
    const std::vector<StepIndex>& steps = loss.difference.steps;
    const bool indices_agree = has_equal_indices(all, step);
    if (!last_equal) {
        return step > 1
                   ? "The first values logged already differ, so the runs part somewhere up to "
                     "step " +
                         std::to_string(step) + ": log every step to see where."
                   : "The first values already differ: check that the weights, the data and "
                     "dropout are all seeded.";
    }
    if (!loss.twins.values.is_exact()) {
        return "Rounding hides smaller differences, so the runs may have parted earlier: log "
               "repr(loss.item()) at every step.";
    }
    if (*last_equal + 1 < step) {
        return "The runs part somewhere in steps " + std::to_string(*last_equal + 1) + " to " +
               std::to_string(step) + ", as far as the logged values show.";
    }
    if (steps.size() > 1 && steps[1] == step && steps[0] <= 1) {
        const std::string suspect =
            "step " + std::to_string(steps[0]) + "'s backward or update is the suspect.";
        return indices_agree ? "The sample indices are equal and only the first loss is too, so "
                               "the data order is fine and " +
                                   suspect
                             : "Only the first loss is equal, so the runs start alike: unless the "
                               "next batch differs, " +
                                   suspect;
    }
    return indices_agree ? "The sample indices are equal, so the data order is fine." : "";
}

}  // namespace

void explain_first_difference(const std::vector<ComparedSeries>& all, const RunOverview& a,
                              Report& report, LogReport& logs) {
    const auto first = find_first(all);
    if (!first) {
        return;
    }
    const StepIndex step = first->difference.step;
    for (const ComparedSeries& series : all) {
        logs.last_equal_step = std::max(logs.last_equal_step, last_step_before(series, step));
    }
    Origin origin{.step = step, .evidence = evidence_of(*first, first->series == all.data())};
    if (is_sample_index(*first->series->twins.a)) {
        origin.cause = Cause::data;
        origin.advice =
            "The runs load different samples: seed the sampler, and the DataLoader's workers.";
    } else if (is_learning_rate(*first->series->twins.a)) {
        origin.cause = Cause::state;
        origin.advice = "The learning rates differ: compare the runs' settings and schedules.";
    } else {
        origin.advice = what_came_before(all, step, logs.last_equal_step);
    }
    if (const std::string place = where_to_look(*first, a); !place.empty()) {
        report.not_observed.insert(report.not_observed.begin(), place);
    }
    origin.advice += origin.advice.empty() ? "" : " ";
    origin.advice += "A log cannot name the op: run `twinrun run -o s.h5 -- python train.py`.";
    report.origins.push_back(std::move(origin));
}

}  // namespace twinrun
