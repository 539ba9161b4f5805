#include "core/logs/compare/log_comparison.h"

#include <algorithm>
#include <cmath>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/logs/compare/series_difference.h"
#include "core/logs/compare/series_pairing.h"
#include "core/logs/compare/series_traits.h"
#include "core/logs/compare/step_alignment.h"
#include "core/logs/series_name.h"
#include "core/logs/steps/step_order.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

using Notes = std::vector<Caveat>;

void note_endings(const std::string& a, const std::string& b, Notes& notes) {
    if (!a.empty() && a == b) {
        notes.push_back({.limit = Limit::note_on_both_runs, .subject = a});
    }
    for (const auto& [side, message] : {std::pair(Side::a, a), {Side::b, b}}) {
        if (!message.empty() && a != b) {
            notes.push_back({.limit = Limit::note_on_run, .run = side, .subject = message});
        }
    }
}

void note_limits(const ComparedSeries& loss, Notes& notes) {
    const std::vector<StepIndex>& steps = loss.steps;
    if (steps.empty()) {
        notes.push_back({Limit::no_common_step});
        return;
    }
    if (!loss.matched.values.is_exact()) {
        notes.push_back({Limit::rounded_loss});
    }
    if (steps.back() - steps.front() + 1 > std::ssize(steps)) {
        notes.push_back({.limit = Limit::sparse_loss,
                         .count = std::ssize(steps),
                         .step = steps.front(),
                         .last_step = steps.back()});
    }
    if (loss.undecided > 0) {
        notes.push_back({.limit = Limit::undecided_loss, .count = loss.undecided});
    }
    for (const auto& [side, series] :
         {std::pair(Side::a, loss.matched.a), {Side::b, loss.matched.b}}) {
        if (const auto extra = std::ssize(series->values) - std::ssize(steps) - loss.undecided;
            extra > 0) {
            notes.push_back({Limit::unpaired_loss, side, extra});
        }
    }
}

/// Returns the series that a reader added beside the run's loss, or null.
const ScalarSeries* beside_loss(const RunOverview& run, std::string_view suffix) {
    const auto found = std::ranges::find(run.losses, run.losses.front().name + std::string(suffix),
                                         &ScalarSeries::name);
    return found == run.losses.end() ? nullptr : &*found;
}

/// Adds a note for each reason to doubt that the run's loss equals the other run's.
void note_doubts(const RunOverview& run, Side side, MatchedSeries loss, bool twin_repeats,
                 Notes& notes) {
    if (const ScalarSeries* missing = beside_loss(run, missing_suffix)) {
        const auto step = std::ranges::find_if(missing->steps, [&](StepIndex own) {
            return (side == Side::a ? loss.b->at(own - loss.offset) : loss.a->at(own + loss.offset))
                .has_value();
        });
        if (step != missing->steps.end()) {
            notes.push_back({.limit = Limit::missing_loss, .run = side, .step = *step});
        }
    }
    // A restart goes on beyond the steps that it repeats. Lines that only replace the last losses
    // may instead quote the other run.
    const ScalarSeries* earlier = beside_loss(run, repeat_suffix);
    if (!twin_repeats && earlier != nullptr && earlier->steps.size() > 1 &&
        earlier->end_step() >= run.losses.front().end_step()) {
        (side == Side::a ? loss.a : loss.b) = earlier;
        if (const auto difference = compare_series(loss, nullptr).comparison.first_difference) {
            notes.push_back({.limit = Limit::replaced_end, .run = side, .step = difference->step});
        }
    }
}

void list_series(const Pairing& pairing, const std::vector<ComparedSeries>& compared,
                 StepIndex offset, LogReport& logs, Notes& notes) {
    logs.series = collect(compared, &ComparedSeries::comparison);
    std::int64_t unpaired = 0;
    for (const SeriesPair& pair : std::span(pairing.pairs).subspan(compared.size())) {
        if ((pair.a == nullptr ? pair.b : pair.a)->name.ends_with(missing_suffix)) {
            continue;
        }
        logs.series.push_back({.name_a = pair.a == nullptr ? "" : pair.a->name,
                               .name_b = pair.b == nullptr ? "" : pair.b->name,
                               .left_out = pair.left_out});
        if (pair.a != nullptr && pair.b != nullptr && pair.left_out <= LeftOut::identifier) {
            logs.series.back().first_difference =
                compare_series({pair.a, pair.b, ValueComparer(*pair.a, *pair.b, true), offset},
                               nullptr)
                    .comparison.first_difference;
        }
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

/// If any series differs, adds an origin for the earliest difference to the report, and sets
/// `logs.last_equal_step`. The first series in `all` is the loss.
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
        MatchedSeries matched{pair.a, pair.b, ValueComparer(*pair.a, *pair.b, formats_differ)};
        const bool is_loss = pairing.has_loss && compared.empty();
        if (is_loss) {
            report.step_offset = align_steps(a, b, matched, notes);
            result.growth.reserve(pair.a->values.size());
        }
        matched.offset = report.step_offset;
        compared.push_back(compare_series(matched, is_loss ? &result.growth : nullptr));
    }

    LogReport logs;
    // Runs are identical only if their losses were compared: equal learning rates or sample
    // indices say nothing about the training.
    bool loss_was_seen = false;
    if (pairing.has_loss) {
        const ComparedSeries& loss = compared.front();
        logs.closeness = loss.matched.values.closeness();
        report.first_loss_difference = loss.comparison.first_difference;
        report.largest_loss_difference = loss.comparison.largest_difference;
        const std::size_t earlier_notes = notes.size();
        note_doubts(a, Side::a, loss.matched, beside_loss(b, repeat_suffix) != nullptr, notes);
        note_doubts(b, Side::b, loss.matched, beside_loss(a, repeat_suffix) != nullptr, notes);
        if (chosen_series.empty() && !names_loss(words_of(loss.matched.a->name)) &&
            !may_be_loss(loss.matched.a, a) && !may_be_loss(loss.matched.b, b)) {
            notes.push_back({.limit = Limit::no_named_loss, .subject = loss.matched.a->name});
        }
        loss_was_seen = notes.size() == earlier_notes && !loss.steps.empty() && loss.undecided == 0;
        note_limits(loss, notes);
    } else {
        notes.push_back({Limit::no_common_loss});
    }
    list_series(pairing, compared, report.step_offset, logs, notes);
    explain_first_difference(compared, a, report, logs);
    note_endings(a.end.message, b.end.message, notes);
    notes.push_back({Limit::only_logged_numbers});

    report.steps_compared = count_distinct_steps(compared);
    report.emulated = a.emulated || b.emulated;
    report.interrupted = a.end.ending != Ending::completed || b.end.ending != Ending::completed;
    if (!report.origins.empty()) {
        report.verdict = Verdict::diverged;
    } else if (loss_was_seen && a.end.ending != Ending::failed && b.end.ending != Ending::failed) {
        report.verdict = Verdict::identical;
    }
    report.details = std::move(logs);
    return result;
}

}  // namespace twinrun
