#include "core/logs/compare/log_comparison.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/logs/compare/log_origin.h"
#include "core/logs/compare/series_pairing.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

using Notes = std::vector<std::string>;

bool is_counted(const RunOverview& run) {
    const ScalarSeries& loss = run.losses.front();
    return run.info.kind == RunKind::log && loss.step_of(0) == 0 &&
           loss.end_step() == std::ssize(loss.values);
}

/// Beyond the twin's last step, the numbers go on as they did before it.
void take_step_numbers(RunOverview& run, const std::vector<StepIndex>& numbers) {
    const StepIndex count = std::ssize(numbers);
    const StepIndex stride = std::min<StepIndex>(
        count > 1 ? numbers.back() - numbers[count - 2] : 1, StepIndex{1} << 24);
    for (ScalarSeries& series : run.losses) {
        for (StepIndex& step : series.steps) {
            const StepIndex beyond = std::min<StepIndex>(step - count + 1, StepIndex{1} << 36);
            step = beyond > 0
                       ? numbers.back() + beyond * stride
                       : numbers[std::max<StepIndex>(step, 0)] + std::min<StepIndex>(step, 0);
        }
    }
}

/// Two programs, or two loggers of one program, may number the same steps differently.
StepIndex align(RunOverview& a, RunOverview& b, const SeriesTwins& losses, Notes& notes) {
    if (is_counted(a) != is_counted(b) && agree_only_in_order(losses)) {
        const bool renumbers_a = is_counted(a);
        const ScalarSeries& numbered = renumbers_a ? *losses.b : *losses.a;
        if (!numbered.steps.empty()) {
            take_step_numbers(renumbers_a ? a : b, numbered.steps);
            notes.push_back(std::string("Run ") + (renumbers_a ? "A" : "B") +
                            " was given its twin's step numbers, as their first losses agree.");
            return 0;
        }
    }
    const StepIndex offset = find_step_offset(losses);
    if (offset != 0) {
        notes.push_back(std::string("Run A's step numbers were taken to be one ") +
                        (offset > 0 ? "higher" : "lower") +
                        " than run B's, as the first losses then agree.");
    }
    return offset;
}

std::int64_t count_steps(const std::vector<ComparedSeries>& all) {
    std::vector<StepIndex> steps;
    const std::vector<StepIndex>* previous = nullptr;
    for (const ComparedSeries& series : all) {
        // What was set aside is at steps that its series has.
        if (previous == nullptr ||
            (series.difference.steps != *previous &&
             series.twins.a->name.find(repeat_suffix) == std::string::npos)) {
            previous = &series.difference.steps;
            steps.insert(steps.end(), previous->begin(), previous->end());
        }
    }
    if (!std::ranges::is_sorted(steps)) {
        std::ranges::stable_sort(steps);  // A merge sort, which is quick on sorted stretches.
    }
    return std::ranges::unique(steps).begin() - steps.begin();
}

void note_endings(const RunOverview& a, const RunOverview& b, Notes& notes) {
    if (!a.end.message.empty() && a.end.message == b.end.message) {
        notes.push_back("Both runs: " + a.end.message);
        return;
    }
    for (const RunOverview* run : {&a, &b}) {
        if (!run->end.message.empty()) {
            notes.push_back((run == &a ? "Run A: " : "Run B: ") + run->end.message);
        }
    }
}

void note_limits(const ComparedSeries& loss, Notes& notes) {
    const std::vector<StepIndex>& steps = loss.difference.steps;
    if (steps.empty()) {
        notes.emplace_back("The runs have the loss at no common step.");
        return;
    }
    if (!loss.twins.values.is_exact()) {
        notes.push_back("The loss was compared " + loss.twins.values.describe() +
                        ", which hides smaller differences.");
    }
    if (const StepIndex span = steps.back() - steps.front() + 1; span > std::ssize(steps)) {
        notes.push_back("Both runs have the loss at only " + std::to_string(steps.size()) +
                        " of the steps from " + std::to_string(steps.front()) + " to " +
                        std::to_string(steps.back()) + ".");
    }
    const std::int64_t undecided = loss.difference.undecided;
    if (undecided > 0) {
        notes.push_back("The recording has no loss, or NaN, at " + counted(undecided, "step") +
                        " where the log has a number.");
    }
    for (const ScalarSeries* series : {loss.twins.a, loss.twins.b}) {
        if (const auto extra = std::ssize(series->values) - std::ssize(steps) - undecided;
            extra > 0) {
            notes.push_back(std::string(series == loss.twins.a ? "Run A" : "Run B") +
                            " has the loss at " + counted(extra, "step") + " that its twin lacks.");
        }
    }
}

/// Whether a run goes on without its loss at a step where its twin has one.
bool note_missing_loss(const RunOverview& run, const SeriesTwins& loss, bool is_a, Notes& notes) {
    const auto missing =
        std::ranges::find(run.losses, (is_a ? loss.a : loss.b)->name + std::string(missing_suffix),
                          &ScalarSeries::name);
    if (missing == run.losses.end()) {
        return false;
    }
    const auto step = std::ranges::find_if(missing->steps, [&](StepIndex own) {
        return (is_a ? loss.b->at(own - loss.offset) : loss.a->at(own + loss.offset)).has_value();
    });
    if (step == missing->steps.end()) {
        return false;
    }
    notes.push_back(std::string(is_a ? "Run A" : "Run B") + " logs step " + std::to_string(*step) +
                    " without the loss that its twin has there, which may have been NaN.");
    return true;
}

/// A restart goes on beyond the steps that it repeats. Lines that only replace a run's last values
/// may be a quotation of its twin's.
bool note_replaced_end(const RunOverview& run, const SeriesTwins& loss, bool is_a, Notes& notes) {
    const ScalarSeries& own = is_a ? *loss.a : *loss.b;
    const auto earlier =
        std::ranges::find(run.losses, own.name + std::string(repeat_suffix), &ScalarSeries::name);
    if (earlier == run.losses.end() || earlier->steps.size() < 2 ||
        earlier->end_step() < own.end_step()) {
        return false;
    }
    SeriesTwins twins = loss;
    (is_a ? twins.a : twins.b) = &*earlier;
    const auto difference = compare_series(twins, nullptr).comparison.first_difference;
    if (difference) {
        notes.push_back(std::string(is_a ? "Run A" : "Run B") +
                        " logs its last steps twice, and one of its losses at step " +
                        std::to_string(difference->step) + " is not its twin's.");
    }
    return difference.has_value();
}

void list_series(const Pairing& pairing, const std::vector<ComparedSeries>& compared,
                 LogReport& logs, Notes& notes) {
    for (const ComparedSeries& series : compared) {
        SeriesComparison& entry = logs.series.emplace_back(series.difference.comparison);
        entry.left_out = entry.steps_compared == 0 ? "at no common step" : "";
    }
    std::int64_t alone = 0;
    for (const SeriesPair& pair : std::span(pairing.pairs).subspan(compared.size())) {
        if ((pair.a == nullptr ? pair.b : pair.a)->name.ends_with(missing_suffix)) {
            continue;
        }
        logs.series.push_back({.name_a = pair.a == nullptr ? "" : pair.a->name,
                               .name_b = pair.b == nullptr ? "" : pair.b->name,
                               .left_out = pair.left_out});
        alone += pair.left_out.starts_with("only in") ? 1 : 0;
    }
    if (!logs.series.empty()) {
        std::ranges::stable_partition(std::span(logs.series).subspan(1), &std::string::empty,
                                      &SeriesComparison::left_out);
    }
    if (alone > 0) {
        notes.push_back(std::to_string(alone) + (alone == 1 ? " series has" : " series have") +
                        " no twin: --series A_NAME=B_NAME pairs two names.");
    }
}

/// Equal learning rates or sample indices say nothing about the training.
Verdict verdict_of(const Report& report, const Pairing& pairing,
                   const std::vector<ComparedSeries>& compared, bool is_in_doubt) {
    if (!report.origins.empty()) {
        return Verdict::diverged;
    }
    const bool loss_was_seen = pairing.has_loss && !compared.front().difference.steps.empty() &&
                               compared.front().difference.undecided == 0;
    return loss_was_seen && !is_in_doubt ? Verdict::identical : Verdict::inconclusive;
}

}  // namespace

LogComparison compare_logs(RunOverview& a, RunOverview& b,
                           std::span<const std::string> chosen_series) {
    const Pairing pairing = pair_series(a, b, chosen_series);
    const bool formats_differ = a.setting("format") != b.setting("format");
    LogComparison result;
    Report& report = result.report;
    Notes& notes = report.not_observed;
    std::vector<ComparedSeries> compared;
    for (const SeriesPair& pair : pairing.pairs) {
        if (!pair.left_out.empty()) {
            break;
        }
        SeriesTwins twins{pair.a, pair.b, ValueComparer(*pair.a, *pair.b, formats_differ)};
        const bool is_loss = pairing.has_loss && compared.empty();
        if (is_loss) {
            report.step_offset = align(a, b, twins, notes);
        }
        twins.offset = report.step_offset;
        compared.push_back({twins, compare_series(twins, is_loss ? &result.growth : nullptr)});
    }

    LogReport logs;
    bool is_in_doubt = a.end.ending == Ending::failed || b.end.ending == Ending::failed;
    if (pairing.has_loss) {
        const ComparedSeries& loss = compared.front();
        const bool both_repeat = std::ranges::any_of(compared, [&](const ComparedSeries& series) {
            return series.twins.a->name == loss.twins.a->name + std::string(repeat_suffix);
        });
        logs.precision = loss.twins.values.describe();
        report.first_loss_difference = loss.difference.comparison.first_difference;
        report.largest_loss_difference = loss.difference.comparison.largest_difference;
        for (const RunOverview* run : {&a, &b}) {
            is_in_doubt |= note_missing_loss(*run, loss.twins, run == &a, notes);
            is_in_doubt |= !both_repeat && note_replaced_end(*run, loss.twins, run == &a, notes);
        }
        note_limits(loss, notes);
    } else {
        notes.emplace_back("The runs have no loss in common: name one with --series.");
    }
    list_series(pairing, compared, logs, notes);
    explain_first_difference(compared, a, report, logs);
    note_endings(a, b, notes);
    notes.emplace_back("A log shows no ops, gradients or weights, only the numbers logged.");

    report.steps_compared = count_steps(compared);
    report.emulated = a.emulated || b.emulated;
    report.interrupted = a.end.ending != Ending::completed || b.end.ending != Ending::completed;
    report.verdict = verdict_of(report, pairing, compared, is_in_doubt);
    report.logs = std::move(logs);
    return result;
}

}  // namespace twinrun
