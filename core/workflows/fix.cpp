#include "core/workflows/fix.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/answer.h"
#include "core/report/json.h"
#include "core/report/wording/phrases.h"
#include "core/session/session_writer.h"
#include "core/store/recovery.h"
#include "core/trials/trial.h"
#include "core/workflows/cause_search.h"
#include "core/workflows/explain.h"
#include "core/workflows/step_timing.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t pairs_against_a_race = 3;
constexpr std::int64_t starts_for_one_fix = 8;

Variation variation_for(const Fix& fix) {
    return {.kernels = KernelPlan::parse(fix.kernels()),
            .variables = fix.variables(),
            .edits = fix.edits()};
}

/// The workspace's finished session is the first pair that has diverged, or until then the first
/// pair. That is what a kill leaves. The pair to report in the end waits in a file of its own.
class FixSearch {
public:
    FixSearch(Baseline& baseline, std::optional<std::int64_t> pairs)
        : baseline_(&baseline), pairs_asked_for_(pairs) {}

    /// Returns why the search broke off, if it did. Throws if that was before the first pair ended.
    std::string run() {
        bool goes_on = run_first_pair();
        std::string trouble;
        try {
            while (goes_on && fix.identical_pairs < pairs_needed()) {
                goes_on = run_pair(pairs_needed());
            }
            fix.is_fixed = fix.identical_pairs >= pairs_needed();
            for (std::size_t attempt = 0; fix.is_fixed && attempt < fix.attempts.size();
                 ++attempt) {
                if (may_be_unneeded(fix, attempt)) {
                    try_without(attempt, pairs_needed());
                }
            }
        } catch (const Error& error) {
            trouble = dynamic_cast<const Stopped*>(&error) != nullptr ? "Stopped." : error.what();
        }
        fix.attempts.resize(fix.attempts.size() - untested_);
        fix.was_cut_short =
            !fix.is_fixed && (!trouble.empty() || is_cut_short(kept_, baseline_->request));
        return trouble;
    }

    /// The pair to report. An identical pair is not reported unless its changes were confirmed.
    [[nodiscard]] const Results& shown() const {
        return latest_ && shows_latest() ? *latest_ : kept_;
    }

    /// The session of that pair.
    [[nodiscard]] fs::path shown_session() const {
        return shows_latest() ? latest_session() : baseline_->workspace.finished_path();
    }

    /// The curve of the first pair that diverged, unless that is the one to report.
    [[nodiscard]] std::vector<OtherGrowth> curves_before() const {
        if (!shows_latest() || !kept_.has_verdict(Verdict::diverged)) {
            return {};
        }
        return {{OtherKind::before,
                 fix.is_portable() ? "before the portable kernels" : "before the fix", true,
                 kept_.growth}};
    }

    Fix fix;

private:
    [[nodiscard]] std::int64_t pairs_needed() const {
        const bool are_all_tested =
            !fix.attempts.empty() && std::ranges::all_of(fix.attempts, [](const Attempt& attempt) {
                return attempt.origin.certainty == Certainty::tested;
            });
        const std::int64_t pairs_left = (starts_for_one_fix - starts_until_last_change_) / 2;
        return pairs_asked_for_.value_or(
            are_all_tested ? std::clamp<std::int64_t>(pairs_left, 1, pairs_against_a_race)
                           : pairs_against_a_race);
    }

    /// Tests which input causes the pair's first difference, unless the recording shows that.
    void test_cause(const RunGroup& runs, const fs::path& session, Results& pair) {
        const Finding* const origin = pair.first_difference();
        if (!may_come_from_an_input(*baseline_, pair) ||
            (origin->certainty == Certainty::observed && !origin->leads.empty() &&
             edit_for(origin->leads.front()))) {
            return;
        }
        const PartedPair parted(runs, pair, variation_for(fix));
        const CauseSearch& search = pair.trials.cause_search.emplace(
            search_for_cause(*baseline_, parted, pair, session, {}).search);
        single_trials_ += std::ssize(search.trials);
        pair.adopt_cause_search();
    }

    [[nodiscard]] bool shows_latest() const {
        return latest_ && (fix.is_fixed || latest_->has_verdict(Verdict::diverged));
    }

    [[nodiscard]] fs::path latest_session() const {
        return baseline_->workspace.folder() / "latest";
    }

    Variation next_variation(const Fix& changes) {
        Variation variation = variation_for(changes);
        variation.schedule_seed = baseline_->schedule_seeds.front() + 2 * rounds_++;
        variation.record = as_requested(baseline_->request).record;
        return variation;
    }

    /// Its journals lie in the workspace itself, so that its steps so far can be recovered. Returns
    /// whether the search can go on.
    bool run_first_pair() {
        const Workspace& workspace = baseline_->workspace;
        baseline_->observer.on_stage("Running both as they are");
        if (const std::string& notice = baseline_->request.runs.front().notice; !notice.empty()) {
            baseline_->observer.on_stage(notice);
        }
        const RunGroup runs(
            *baseline_, next_variation(fix),
            {Runs::all, Writes::dropped_except_caches, workspace.folder(), baseline_->observer});
        kept_ = runs.record(workspace.draft());
        workspace.mark_finished(workspace.draft());
        fix.was_emulated = kept_.emulated();
        if (is_cut_short(kept_, baseline_->request) || kept_.has_verdict(Verdict::inconclusive)) {
            return false;
        }
        baseline_->files_before_b = runs.files_before_b();
        test_cause(runs, workspace.finished_path(), kept_);
        return respond_to(kept_);
    }

    /// Runs a pair with these changes, and lets `take` see it while its session is still there.
    /// Returns false if the program fails with them. Without changes to try, that is an error.
    bool try_with(const Fix& changes, bool may_fail,
                  const std::function<void(Results, const fs::path& session)>& take) {
        const Workspace result(baseline_->workspace.folder() / "pair");
        Results pair;
        try {
            Trial trial =
                run_trial(*baseline_, Runs::all, next_variation(changes), Trial::Output::shown);
            pair = trial.compare(Trial::Session::saved);
            if (&changes == &fix) {  // Otherwise the cause is known: a change was left out.
                test_cause(trial.runs(), trial.session(), pair);
            }
            fs::rename(trial.session(), result.draft());
        } catch (const Error& error) {
            if (!may_fail || dynamic_cast<const Stopped*>(&error) != nullptr) {
                throw;
            }
            return false;
        }
        fix.was_emulated |= pair.emulated();
        take(std::move(pair), result.draft());
        return true;
    }

    void show(Results pair, const fs::path& session) {
        if (pair.has_verdict(Verdict::diverged) && !kept_.has_verdict(Verdict::diverged)) {
            baseline_->workspace.mark_finished(session);
            kept_ = std::move(pair);
            latest_.reset();
        } else {
            fs::rename(session, latest_session());
            latest_ = std::move(pair);
        }
    }

    /// Returns whether the search can go on.
    bool run_pair(std::int64_t pairs) {
        baseline_->observer.on_stage(next_stage(pairs) + time_left(pairs));
        bool goes_on = false;
        const bool has_run =
            try_with(fix, untested_ > 0, [&](Results pair, const fs::path& session) {
                if (pair.has_verdict(Verdict::inconclusive)) {
                    throw Error("A pair of runs gave no verdict. " + answer_for(pair).headline);
                }
                const bool is_news = is_worth_showing(pair);
                goes_on = respond_to(pair);
                if (is_news) {
                    show(std::move(pair), session);
                }
            });
        if (!has_run) {
            for (Attempt& attempt : std::span(fix.attempts).last(untested_)) {
                attempt.worked = false;
                attempt.broke_the_run = true;
            }
            untested_ = try_next_remedy(fix, {fix.attempts.back().origin}, shown().runs);
            return untested_ > 0;
        }
        return goes_on;
    }

    /// Drops the attempt if as many pairs are identical without it.
    void try_without(std::size_t attempt, std::int64_t pairs) {
        baseline_->observer.on_stage("Trying without " + describe(fix.attempts[attempt].remedy));
        Fix smaller = fix;
        smaller.attempts[attempt].worked = false;
        smaller.attempts[attempt].was_unneeded = true;
        for (std::int64_t left = pairs; left > 0; --left) {
            bool is_identical = false;
            try_with(smaller, true, [&](Results pair, const fs::path& session) {
                is_identical = pair.has_verdict(Verdict::identical);
                if (is_identical && left == 1) {
                    show(std::move(pair), session);
                }
            });
            if (!is_identical) {
                return;
            }
        }
        fix.attempts = std::move(smaller.attempts);
    }

    [[nodiscard]] std::string next_stage(std::int64_t pairs) const {
        if (fix.identical_pairs > 0) {
            return "Identical; confirming with pair " + std::to_string(fix.identical_pairs + 1) +
                   " of " + std::to_string(pairs);
        }
        const auto remedies = collect(std::span(fix.attempts).last(untested_),
                                      [](const Attempt& each) { return describe(each.remedy); });
        return "Trying " + join(remedies, " ");
    }

    /// Assumes that what is being tried works. The timing at the end takes about as long as two
    /// pairs.
    [[nodiscard]] std::string time_left(std::int64_t pairs) const {
        const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
        const auto left = pairs - fix.identical_pairs +
                          (baseline_->request.times_the_fix && fix.may_cost_time() ? 2 : 0);
        const double seconds =
            spent.count() * static_cast<double>(left) / static_cast<double>(rounds_);
        return "; about " +
               (seconds < 120 ? counted(std::lround(seconds), "second")
                              : counted(std::lround(seconds / 60), "minute")) +
               " to go";
    }

    /// A pair is worth showing unless it has the same first origin as the last one that was, or is
    /// one more identical pair.
    [[nodiscard]] bool is_worth_showing(const Results& pair) const {
        if (pair.has_verdict(Verdict::identical)) {
            return fix.identical_pairs == 0;
        }
        const Finding* const old = (latest_ ? *latest_ : kept_).first_difference();
        const Finding* const now = pair.first_difference();
        return old == nullptr || now == nullptr || !is_same_origin(*old, *now);
    }

    /// Returns whether the search can go on.
    bool respond_to(const Results& pair) {
        untested_ = 0;
        if (pair.has_verdict(Verdict::identical)) {
            ++fix.identical_pairs;
            return true;
        }
        starts_until_last_change_ = 2 * static_cast<std::int64_t>(rounds_) + single_trials_;
        untested_ = try_next_remedy(fix, pair.report.value_or(Report()).origins, pair.runs);
        return untested_ > 0;
    }

    Baseline* baseline_;
    std::optional<std::int64_t> pairs_asked_for_;
    Results kept_;  ///< Of the workspace's finished session.
    std::optional<Results> latest_;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
    std::uint64_t rounds_ = 0;
    std::int64_t single_trials_ = 0;
    std::int64_t starts_until_last_change_ = 0;
    /// How many attempts at the end of the list still wait for a pair to run with them.
    std::size_t untested_ = 0;
};

Outcome search_and_save(Baseline baseline, std::optional<std::int64_t> pairs) {
    const Workspace& workspace = baseline.workspace;
    FixSearch search(baseline, pairs);
    const std::string trouble = search.run();
    Fix& fix = search.fix;
    for (Attempt& attempt : fix.attempts) {
        // A variable or the portable kernels change many things at once, which tests no one cause.
        if (fix.is_fixed && attempt.worked && attempt.remedy.variables.empty() &&
            !attempt.remedy.is_portable) {
            attempt.origin.certainty = Certainty::tested;
        }
    }
    const Variation changes = variation_for(fix);
    fix.kernels_for_training =
        baseline.request.runs.front().kernels.with(changes.kernels).without_races().text();
    if (fix.is_fixed && trouble.empty() && baseline.request.times_the_fix) {
        baseline.observer.on_stage("Timing the steps with and without the change");
        try {
            fix.cost = time_steps(baseline, changes, search.shown().steps());
        } catch (const Error& error) {
            baseline.observer.on_stage(std::string("The steps were not timed. ") + error.what());
        }
    }

    Results shown = search.shown();
    if (baseline.request.explains && shown.first_difference() != nullptr && !fix.was_cut_short) {
        TrialResults explained = explain(baseline, search.shown_session(), changes);
        shown.trials.explanation = std::move(explained.explanation);
        shown.trials.replayed_inputs = std::move(explained.replayed_inputs);
    }
    shown.trials.fix = fix;
    shown.trials.others = search.curves_before();
    if (search.shown_session() == workspace.finished_path()) {
        save_trials(workspace, shown);
    } else {
        // It takes the place of the pair that diverged only once it says what was changed for it.
        add_trials(search.shown_session(), trials_to_store(shown));
        workspace.mark_finished(search.shown_session());
    }
    return {.results = std::move(shown), .trouble = trouble};
}

}  // namespace

Outcome find_fix(RecordRequest request, std::optional<std::int64_t> pairs,
                 const Observer& observer) {
    require_safe_trials(request);
    clear_leftovers(request.output, observer);
    if (request.output.empty()) {
        request.tensors = {TensorPolicy::none};
        const Workspace scratch(scratch_output());
        return search_and_save(Baseline(request, scratch, observer), pairs);
    }
    Workspace workspace(request.output);
    return keeping_steps_on_failure(workspace, [&] {
        Outcome outcome = search_and_save(Baseline(request, workspace, observer), pairs);
        outcome.session =
            workspace.publish(outcome.results.trials.fix.value_or(Fix()).was_cut_short);
        return outcome;
    });
}

}  // namespace twinrun
