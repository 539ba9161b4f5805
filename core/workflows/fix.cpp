#include "core/workflows/fix.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/sentences.h"
#include "core/workflows/explain.h"
#include "core/workflows/step_timing.h"
#include "core/workflows/twins.h"

namespace twinrun {
namespace {

RunRequest with_fix(RunRequest run, const Fix& fix) {
    run.kernels = run.kernels.with(KernelPlan::parse(fix.kernels()));
    Environment variables = fix.variables();
    variables.merge(environment_for(fix.edits()));
    for (const auto& [name, value] : variables) {
        run.set_variable(name, value);
    }
    return run;
}

RecordRequest with_fix(RecordRequest request, const Fix& fix) {
    for (RunRequest& run : request.runs) {
        run = with_fix(run, fix);
    }
    return request;
}

bool may_cost_time(const Fix& fix) {
    return !fix.ops().empty() || !fix.variables().empty() ||
           std::ranges::count(fix.edits(), EditKind::deterministic_flag, &Edit::kind) > 0;
}

class Search {
public:
    Search(const RecordRequest& request, const Observer& observer)
        : request_(&request), observer_(&observer) {}

    /// Returns why the search broke off, if it did. Throws if that was before the first pair ended.
    std::string run(std::int64_t pairs) {
        std::string trouble;
        try {
            while (fix.identical_pairs < pairs && run_pair(pairs)) {
            }
            fix.is_fixed = fix.identical_pairs >= pairs;
            for (std::size_t attempt = 0; fix.is_fixed && attempt < fix.attempts.size();
                 ++attempt) {
                if (may_be_unneeded(fix, attempt)) {
                    try_without(attempt, pairs);
                }
            }
        } catch (const Error& error) {
            if (shown.runs.empty()) {
                throw;
            }
            trouble = dynamic_cast<const Stopped*>(&error) != nullptr ? "Stopped." : error.what();
        }
        fix.attempts.resize(fix.attempts.size() - untested_);
        fix.was_cut_short = !fix.is_fixed && (!trouble.empty() || is_cut_short(shown, *request_));
        return trouble;
    }

    Fix fix;
    Results shown;  ///< The pair that is reported and saved in the end.
    std::unique_ptr<Workspace> workspace_of_shown;
    std::optional<OtherGrowth> before;

private:
    struct Pair {
        std::unique_ptr<Workspace> workspace;
        Results results;
    };

    Pair record_with(const Fix& changes) {
        RecordRequest next = with_fix(*request_, changes);
        if (rounds_ > 0) {
            next.runs.front().notice.clear();
        }
        if (next.schedule_seed) {
            *next.schedule_seed += 2 * rounds_;
        }
        ++rounds_;
        Pair pair{std::make_unique<Workspace>(request_->output)};
        pair.results = record_draft(next, *pair.workspace, *observer_);
        fix.was_emulated |= pair.results.emulated();
        return pair;
    }

    /// Empty if the program fails with these changes, which then takes nothing from the search.
    std::optional<Pair> try_with(const Fix& changes) try {
        Pair pair = record_with(changes);
        return pair.results.any_run_ended(Ending::failed) ? std::nullopt
                                                          : std::optional(std::move(pair));
    } catch (const Stopped&) {
        throw;
    } catch (const Error&) {
        return std::nullopt;
    }

    void show(Pair pair) {
        pair.workspace->mark_finished(pair.workspace->draft());
        workspace_of_shown = std::move(pair.workspace);
        shown = std::move(pair.results);
    }

    /// Returns whether the search can go on.
    bool run_pair(std::int64_t pairs) {
        observer_->on_stage(next_stage(pairs) + time_left(pairs));
        std::optional<Pair> pair = untested_ > 0 ? try_with(fix) : record_with(fix);
        if (!pair) {
            for (Attempt& attempt : std::span(fix.attempts).last(untested_)) {
                attempt.worked = false;
                attempt.broke_the_run = true;
            }
            untested_ = try_next_remedy(fix, {fix.attempts.back().origin}, shown.runs);
            return untested_ > 0;
        }
        const bool is_news = is_worth_showing(pair->results);
        const bool goes_on = respond_to(pair->results);
        if (is_news) {
            show(std::move(*pair));
        }
        return goes_on;
    }

    /// Drops the attempt if as many pairs are identical without it.
    void try_without(std::size_t attempt, std::int64_t pairs) {
        observer_->on_stage("Trying without " + describe(fix.attempts[attempt].remedy));
        Fix smaller = fix;
        smaller.attempts[attempt].worked = false;
        smaller.attempts[attempt].was_unneeded = true;
        for (std::int64_t left = pairs; left > 0; --left) {
            std::optional<Pair> pair = try_with(smaller);
            if (pair && is_cut_short(pair->results, *request_)) {
                throw Stopped();
            }
            if (!pair || !pair->results.report ||
                pair->results.report->verdict != Verdict::identical) {
                return;
            }
            if (left == 1) {
                show(std::move(*pair));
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
        return remedies.empty() ? "Running the twins as they are" : "Trying " + join(remedies, " ");
    }

    /// If what is being tried works. The timing at the end takes about as long as two pairs.
    [[nodiscard]] std::string time_left(std::int64_t pairs) const {
        if (rounds_ == 0) {
            return "";
        }
        const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
        const auto left = pairs - fix.identical_pairs + (may_cost_time(fix) ? 2 : 0);
        const double seconds =
            spent.count() * static_cast<double>(left) / static_cast<double>(rounds_);
        return "; about " +
               (seconds < 120 ? counted(std::lround(seconds), "second")
                              : counted(std::lround(seconds / 60), "minute")) +
               " to go";
    }

    /// A new pair replaces `shown`, unless it has the same first origin or is one more identical
    /// pair.
    [[nodiscard]] bool is_worth_showing(const Results& pair) const {
        const Origin* const old = shown.first_difference();
        const Origin* const now = pair.first_difference();
        if (is_cut_short(pair, *request_) || !pair.report) {
            return true;
        }
        if (pair.report->verdict == Verdict::identical) {
            return fix.identical_pairs == 0;
        }
        return old == nullptr || now == nullptr || !is_same_origin(*old, *now);
    }

    bool respond_to(const Results& pair) {
        if (is_cut_short(pair, *request_) || !pair.report ||
            pair.report->verdict == Verdict::inconclusive) {
            return false;
        }
        untested_ = 0;
        if (pair.report->verdict == Verdict::identical) {
            ++fix.identical_pairs;
            return true;
        }
        if (!before) {
            before = {OtherKind::before, "before the fix", true, pair.growth};
        }
        untested_ = try_next_remedy(fix, pair.report->origins, pair.runs);
        return untested_ > 0;
    }

    const RecordRequest* request_;
    const Observer* observer_;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
    std::uint64_t rounds_ = 0;
    std::size_t untested_ = 0;  ///< No pair has run to its end with so many of the last attempts.
};

}  // namespace

Outcome find_fix(RecordRequest request, std::int64_t pairs, const Observer& observer) {
    std::optional<Workspace> scratch;
    if (request.output.empty()) {
        request.output =
            scratch.emplace(std::filesystem::temp_directory_path() / "twinrun-fix").folder() /
            "s.h5";
        request.tensors = {TensorPolicy::none};
    }
    Search search(request, observer);
    const std::string trouble = search.run(pairs);
    Fix& fix = search.fix;
    fix.kernels_for_training = with_fix(request.runs.front(), fix).kernels.without_races().text();
    if (fix.is_fixed && trouble.empty() && may_cost_time(fix)) {
        observer.on_stage("Timing the steps with and without the change");
        // Against PyTorch's own kernels, since an emulation's speed says nothing.
        RunRequest stock = request.runs.front();
        stock.kernels = KernelPlan{KernelMode::stock}.with(stock.kernels.without_races());
        try {
            fix.cost = time_steps(stock, with_fix(stock, fix), search.shown.steps(),
                                  *search.workspace_of_shown, observer);
        } catch (const Error& error) {
            observer.on_stage(std::string("The steps were not timed. ") + error.what());
        }
    }

    Workspace& workspace = *search.workspace_of_shown;
    FollowUps found;
    if (request.explains && search.shown.first_difference() != nullptr && !fix.was_cut_short) {
        found = explain(workspace, with_fix(request, fix), observer);
    }
    found.fix = fix;
    if (fix.is_fixed && search.before) {
        found.others = {*search.before};
    }
    const auto save = [&]() -> Outcome {
        Results results = save_follow_ups(workspace, std::move(search.shown), std::move(found));
        return {std::move(results), scratch ? "" : workspace.publish(fix.was_cut_short), trouble};
    };
    return scratch ? save() : keeping_steps_on_failure(workspace, save);
}

}  // namespace twinrun
