#include "core/logs/compare/log_comparison.h"

#include <algorithm>

#include "core/base/collect.h"
#include "core/logs/compare/log_origin.h"
#include "core/logs/compare/series_pairing.h"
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
                 LogReport& logs, Notes& notes) {
    logs.series = collect(compared, &ComparedSeries::comparison);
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
        loss_was_seen = notes.size() == earlier_notes && !loss.steps.empty() && loss.undecided == 0;
        note_limits(loss, notes);
    } else {
        notes.push_back({Limit::no_common_loss});
    }
    list_series(pairing, compared, logs, notes);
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
