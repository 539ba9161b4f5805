#include "core/workflows/fix.h"

#include <algorithm>

#include "core/report/json.h"
#include "core/session/session_writer.h"
#include "core/workflows/explain.h"
#include "core/workflows/side_run.h"
#include "core/workflows/twins.h"

namespace twinrun {
namespace {

RunRequest with_fix(RunRequest run, const Fix& fix) {
    run.kernels = run.kernels.with(KernelPlan::parse(fix.kernels()));
    for (const auto& [name, value] : fix.variables()) {
        run.environment[name] = value;
    }
    return run;
}

RecordRequest with_fix(RecordRequest request, const Fix& fix) {
    for (RunRequest& run : request.runs) {
        run = with_fix(run, fix);
    }
    return request;
}

/// What of the user's own choice belongs in real training.
KernelPlan without_races(KernelPlan plan) {
    const auto races = [](KernelMode mode) {
        return mode == KernelMode::atomic || mode == KernelMode::shuffled;
    };
    std::erase_if(plan.by_op, [&](const auto& entry) { return races(entry.second); });
    if (plan.others != KernelMode::deterministic) {
        plan.others.reset();
    }
    return plan;
}

double median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

class Search {
public:
    Search(const RecordRequest& request, const Workspace& workspace, const Observer& observer)
        : request_(&request), workspace_(&workspace), observer_(&observer) {}

    /// Leaves the session of `shown` as the workspace's whole one. Returns why it broke off, if it
    /// did so with a pair to show.
    std::string run(std::int64_t pairs) {
        std::string trouble;
        try {
            while (fix.identical_pairs < pairs && run_pair(pairs)) {
            }
        } catch (const Error& error) {
            if (shown.runs.empty()) {
                throw;
            }
            trouble = dynamic_cast<const Stopped*>(&error) != nullptr ? "Stopped." : error.what();
        }
        if (is_untested_) {
            fix.attempts.pop_back();
        }
        fix.is_fixed = fix.identical_pairs >= pairs;
        fix.was_cut_short = !trouble.empty() || is_cut_short(shown, *request_);
        return trouble;
    }

    /// Against PyTorch's own kernels, since an emulation's speed says nothing. The two take turns,
    /// so that a machine's drift falls on both.
    void time_steps() {
        constexpr std::int64_t most_steps = 50;
        observer_->on_stage("Timing the steps with and without the change");
        RunRequest stock = request_->runs.front();
        stock.kernels = KernelPlan{KernelMode::stock}.with(without_races(stock.kernels));
        std::array<std::vector<double>, 2> seconds;
        double noise = 0;
        for (const std::size_t turn : {0, 1, 1, 0}) {
            const RunRequest way = turn == 0 ? stock : with_fix(stock, fix);
            SideRun timed(way,
                          {.kernels = way.kernels,
                           .steps = std::min(shown.steps(), most_steps),
                           .only_times = true},
                          *workspace_, *observer_);
            const RunOverview run = timed.finish();
            if (run.steps < 2 || run.losses.empty()) {
                return;
            }
            // The first step has the set-up in it.
            const std::vector<double>& all = run.losses.front().values;
            if (!seconds[turn].empty()) {
                const double ratio = median({all.begin() + 1, all.end()}) / median(seconds[turn]);
                noise = std::max({noise, ratio - 1, 1 / ratio - 1});
            }
            seconds[turn].insert(seconds[turn].end(), all.begin() + 1, all.end());
        }
        fix.cost = {median(seconds[0]), median(seconds[1]), std::ssize(seconds[1]), noise};
    }

    Fix fix;
    Results shown;
    std::optional<OtherGrowth> before;

private:
    /// Returns whether the search can go on.
    bool run_pair(std::int64_t pairs) {
        observer_->on_stage(next_stage(pairs));
        const Workspace round(request_->output);
        Results pair = record_draft(next_request(), round, *observer_);
        fix.was_emulated |= pair.emulated();
        const bool is_news = is_worth_showing(pair);
        const bool goes_on = respond_to(pair);
        if (is_news) {
            workspace_->settle(round.draft());
            shown = std::move(pair);
        }
        return goes_on;
    }

    [[nodiscard]] std::string next_stage(std::int64_t pairs) const {
        if (fix.identical_pairs > 0) {
            return "Identical; confirming with pair " + std::to_string(fix.identical_pairs + 1) +
                   " of " + std::to_string(pairs);
        }
        return fix.attempts.empty() ? "Running the twins as they are"
                                    : "Trying " + fix.attempts.back().remedy.text();
    }

    RecordRequest next_request() {
        RecordRequest next = with_fix(*request_, fix);
        if (rounds_ > 0) {
            next.runs.front().notice.clear();
        }
        if (next.schedule_seed) {
            *next.schedule_seed += 2 * rounds_;
        }
        ++rounds_;
        return next;
    }

    /// A pair that only repeats what the one on show has said is not.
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
        is_untested_ = false;
        if (pair.report->verdict == Verdict::identical) {
            ++fix.identical_pairs;
            return true;
        }
        if (!before) {
            before = {OtherKind::before, "before the fix", true, pair.growth};
        }
        is_untested_ = try_next_remedy(fix, pair.report->origins, pair.runs);
        return is_untested_;
    }

    const RecordRequest* request_;
    const Workspace* workspace_;
    const Observer* observer_;
    std::uint64_t rounds_ = 0;
    bool is_untested_ = false;  ///< No pair has run to its end with the last attempt.
};

}  // namespace

Outcome find_fix(RecordRequest request, std::int64_t pairs, const Observer& observer) {
    const bool saves = !request.output.empty();
    std::optional<Workspace> scratch;
    if (!saves) {
        request.output =
            scratch.emplace(std::filesystem::temp_directory_path() / "twinrun-fix").folder() /
            "s.h5";
        request.tensors = {TensorPolicy::none};
    }
    Workspace workspace(request.output);
    Search search(request, workspace, observer);
    Outcome outcome{.trouble = search.run(pairs)};
    search.fix.kernels_for_training =
        without_races(with_fix(request.runs.front(), search.fix).kernels).text();
    if (search.fix.is_fixed && !search.fix.attempts.empty()) {
        try {
            search.time_steps();
        } catch (const Error& error) {
            observer.on_stage(std::string("The steps were not timed. ") + error.what());
        }
    }
    Results& results = outcome.results = std::move(search.shown);
    results.fix = search.fix;
    if (search.fix.is_fixed && search.before) {
        results.others = {*search.before};
    }
    const bool was_cut_short = search.fix.was_cut_short;
    try {
        if (saves && results.report) {
            workspace.amend(workspace.whole(), [&](const std::filesystem::path& session) {
                add_other_runs(session, {to_json(search.fix), results.others});
            });
        }
        if (request.explains && results.first_difference() != nullptr && !was_cut_short) {
            results.explanation =
                explain(workspace.whole(), workspace, with_fix(request, search.fix), observer);
        }
    } catch (const Error& error) {
        outcome.trouble = std::string("Only the last pair is saved. ") + error.what();
    }
    outcome.session = saves ? workspace.publish(was_cut_short) : "";
    return outcome;
}

}  // namespace twinrun
