#include "core/workflows/fix.h"

#include <algorithm>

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

/// Keeps those of the user's kernel choices that belong in real training.
KernelPlan without_races(KernelPlan plan) {
    std::erase_if(plan.by_op, [](const auto& entry) { return races_on_purpose(entry.second); });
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
    Search(const RecordRequest& request, const Observer& observer)
        : request_(&request), observer_(&observer) {}

    /// Returns why the search broke off, if it did. Throws if that was before the first pair ended.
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

    /// Times the fix against PyTorch's own kernels, since an emulation's speed says nothing. The
    /// two take turns, so that a change in the machine's load affects both.
    void time_steps() {
        constexpr std::int64_t most_steps = 50;
        observer_->on_stage("Timing the steps with and without the change");
        RunRequest stock = request_->runs.front();
        stock.kernels = KernelPlan{KernelMode::stock}.with(without_races(stock.kernels));
        std::array<std::vector<double>, 2> seconds;
        double noise = 0;
        for (const std::size_t turn : {0, 1, 1, 0}) {
            const RunRequest way = turn == 0 ? stock : with_fix(stock, fix);
            const ProbeSettings settings{.kernels = way.kernels,
                                         .steps = std::min(shown.steps(), most_steps),
                                         .only_times = true};
            const auto all = SideRun(way, settings, *workspace_of_shown, *observer_).finish();
            if (all.size() < 2) {
                return;
            }
            // The first step is left out, because it includes the program's set-up.
            if (!seconds[turn].empty()) {
                const double ratio = median({all.begin() + 1, all.end()}) / median(seconds[turn]);
                noise = std::max({noise, ratio - 1, 1 / ratio - 1});
            }
            seconds[turn].insert(seconds[turn].end(), all.begin() + 1, all.end());
        }
        fix.cost = {median(seconds[0]), median(seconds[1]), std::ssize(seconds[1]), noise};
    }

    Fix fix;
    Results shown;  ///< The pair that is reported and saved in the end.
    std::unique_ptr<Workspace> workspace_of_shown;
    std::optional<OtherGrowth> before;

private:
    /// Returns whether the search can go on.
    bool run_pair(std::int64_t pairs) {
        observer_->on_stage(next_stage(pairs));
        auto workspace = std::make_unique<Workspace>(request_->output);
        Results pair = record_draft(next_request(), *workspace, *observer_);
        fix.was_emulated |= pair.emulated();
        const bool is_news = is_worth_showing(pair);
        const bool goes_on = respond_to(pair);
        if (is_news) {
            workspace->mark_finished(workspace->draft());
            workspace_of_shown = std::move(workspace);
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
    const Observer* observer_;
    std::uint64_t rounds_ = 0;
    bool is_untested_ = false;  ///< No pair has run to its end with the last attempt.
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
    fix.kernels_for_training = without_races(with_fix(request.runs.front(), fix).kernels).text();
    if (fix.is_fixed && !fix.attempts.empty()) {
        try {
            search.time_steps();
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
