#include "core/logs/compare/log_comparison.h"

#include <algorithm>

#include "core/logs/compare/log_origin.h"
#include "core/logs/compare/series_pairing.h"
#include "core/logs/steps/step_order.h"
#include "core/plan/run_setup.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

using Notes = std::vector<Caveat>;

/// Whether a log numbers its losses 0, 1, 2 and so on, as it does if it had no step numbers.
bool has_steps_from_zero(const RunOverview& run) {
    const ScalarSeries& loss = run.losses.front();
    return run.info.kind == RunKind::log && loss.step_of(0) == 0 &&
           loss.end_step() == std::ssize(loss.values);
}

/// Replaces each step N of the run with `numbers[N]`. Steps beyond the list go on at its last
/// stride.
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

/// Two programs, or two loggers of one program, may number the same steps differently. Renumbers
/// one run to fit, or else returns the offset between the steps of A and B.
StepIndex align_steps(RunOverview& a, RunOverview& b, const SeriesTwins& losses, Notes& notes) {
    if (has_steps_from_zero(a) != has_steps_from_zero(b) && agree_only_in_order(losses)) {
        const bool renumbers_a = has_steps_from_zero(a);
        const ScalarSeries& numbered = renumbers_a ? *losses.b : *losses.a;
        if (!numbered.steps.empty()) {
            take_step_numbers(renumbers_a ? a : b, numbered.steps);
            notes.push_back({Limit::renumbered_steps, renumbers_a ? Side::a : Side::b});
            return 0;
        }
    }
    const StepIndex offset = find_step_offset(losses);
    if (offset != 0) {
        notes.push_back({Limit::shifted_steps, Side::a, offset});
    }
    return offset;
}

void note_endings(const RunOverview& a, const RunOverview& b, Notes& notes) {
    if (!a.end.message.empty() && a.end.message == b.end.message) {
        notes.push_back({.limit = Limit::note_on_both_runs, .subject = a.end.message});
        return;
    }
    for (const auto& [side, run] : {std::pair(Side::a, &a), {Side::b, &b}}) {
        if (!run->end.message.empty()) {
            notes.push_back(
                {.limit = Limit::note_on_run, .run = side, .subject = run->end.message});
        }
    }
}

void note_limits(const ComparedSeries& loss, Notes& notes) {
    const std::vector<StepIndex>& steps = loss.difference.steps;
    if (steps.empty()) {
        notes.push_back({Limit::no_common_step});
        return;
    }
    if (!loss.twins.values.is_exact()) {
        notes.push_back({Limit::rounded_loss});
    }
    if (steps.back() - steps.front() + 1 > std::ssize(steps)) {
        notes.push_back({.limit = Limit::sparse_loss,
                         .count = std::ssize(steps),
                         .step = steps.front(),
                         .last_step = steps.back()});
    }
    const std::int64_t undecided = loss.difference.undecided;
    if (undecided > 0) {
        notes.push_back({.limit = Limit::undecided_loss, .count = undecided});
    }
    for (const auto& [side, series] : {std::pair(Side::a, loss.twins.a), {Side::b, loss.twins.b}}) {
        if (const auto extra = std::ssize(series->values) - std::ssize(steps) - undecided;
            extra > 0) {
            notes.push_back({Limit::unpaired_loss, side, extra});
        }
    }
}

/// Adds a note and returns true if the run lacks its loss at a step where the other run has one.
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
    notes.push_back({.limit = Limit::missing_loss, .run = is_a ? Side::a : Side::b, .step = *step});
    return true;
}

/// A restart goes on beyond the steps that it repeats. Lines that only replace the last losses of a
/// run may instead quote the other run. Adds a note and returns true if the losses that they
/// replaced differ from those of the other run.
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
        notes.push_back({.limit = Limit::replaced_end,
                         .run = is_a ? Side::a : Side::b,
                         .step = difference->step});
    }
    return difference.has_value();
}

void list_series(const Pairing& pairing, const std::vector<ComparedSeries>& compared,
                 LogReport& logs, Notes& notes) {
    for (const ComparedSeries& series : compared) {
        SeriesComparison& entry = logs.series.emplace_back(series.difference.comparison);
        entry.left_out =
            entry.steps_compared == 0 ? std::optional(LeftOut::no_common_step) : std::nullopt;
    }
    std::int64_t unpaired = 0;
    for (const SeriesPair& pair : std::span(pairing.pairs).subspan(compared.size())) {
        if ((pair.a == nullptr ? pair.b : pair.a)->name.ends_with(missing_suffix)) {
            continue;
        }
        logs.series.push_back({.name_a = pair.a == nullptr ? "" : pair.a->name,
                               .name_b = pair.b == nullptr ? "" : pair.b->name,
                               .left_out = pair.left_out});
        unpaired +=
            pair.left_out == LeftOut::only_in_a || pair.left_out == LeftOut::only_in_b ? 1 : 0;
    }
    if (!logs.series.empty()) {
        std::ranges::stable_partition(std::span(logs.series).subspan(1), std::logical_not(),
                                      &SeriesComparison::left_out);
    }
    if (unpaired > 0) {
        notes.push_back({.limit = Limit::unpaired_series, .count = unpaired});
    }
}

/// Runs are identical only if their losses were compared: equal learning rates or sample indices
/// say nothing about the training.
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
    const bool formats_differ = RunSetup(a.info).format != RunSetup(b.info).format;
    LogComparison result;
    Report& report = result.report;
    Notes& notes = report.caveats;
    std::vector<ComparedSeries> compared;
    for (const SeriesPair& pair : pairing.pairs) {
        if (pair.left_out) {
            break;
        }
        SeriesTwins twins{pair.a, pair.b, ValueComparer(*pair.a, *pair.b, formats_differ)};
        const bool is_loss = pairing.has_loss && compared.empty();
        if (is_loss) {
            report.step_offset = align_steps(a, b, twins, notes);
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
        logs.closeness = loss.twins.values.closeness();
        report.first_loss_difference = loss.difference.comparison.first_difference;
        report.largest_loss_difference = loss.difference.comparison.largest_difference;
        for (const RunOverview* run : {&a, &b}) {
            is_in_doubt |= note_missing_loss(*run, loss.twins, run == &a, notes);
            is_in_doubt |= !both_repeat && note_replaced_end(*run, loss.twins, run == &a, notes);
        }
        note_limits(loss, notes);
    } else {
        notes.push_back({Limit::no_common_loss});
    }
    list_series(pairing, compared, logs, notes);
    explain_first_difference(compared, a, report, logs);
    note_endings(a, b, notes);
    notes.push_back({Limit::only_logged_numbers});

    report.steps_compared = count_distinct_steps(
        compared, [](const ComparedSeries& series) { return &series.difference.steps; });
    report.emulated = a.emulated || b.emulated;
    report.interrupted = a.end.ending != Ending::completed || b.end.ending != Ending::completed;
    report.verdict = verdict_of(report, pairing, compared, is_in_doubt);
    report.details = std::move(logs);
    return result;
}

}  // namespace twinrun
