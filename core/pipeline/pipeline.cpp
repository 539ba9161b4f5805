#include "core/pipeline/pipeline.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/analysis/comparer.h"
#include "core/analysis/nonfinite.h"
#include "core/base/text.h"
#include "core/pipeline/equal_tensors.h"
#include "core/report/json.h"
#include "core/results/masking.h"
#include "core/session/session_writer.h"
#include "core/trace/levels.h"

namespace twinrun {
namespace {

class Pipeline {
public:
    Pipeline(std::span<RunSource* const> sources, const std::filesystem::path& session,
             const PipelineOptions& options)
        : sources_(sources), stop_after_(options.stop_after) {
        if (options.keeps_few_equal_tensors) {
            equal_tensors_.emplace();
        }
        for (RunSource* source : sources) {
            results_.runs.push_back({masked(source->info())});
        }
        if (sources.size() == 2) {
            comparer_.emplace(results_.runs[0].info, results_.runs[1].info);
            find_resume_point();
        }
        if (!session.empty()) {
            writer_.emplace(session, sources.size());
        }
    }

    /// False once every run is over.
    bool advance() {
        std::array<std::optional<Step>, 2> steps;
        for (std::size_t run = 0; run < sources_.size(); ++run) {
            steps[run] = steps_to_catch_up_[1 - run] > 0 ? std::nullopt : next_of(run);
        }
        if (auto& [a, b] = steps; a && b) {
            coarsen(*a, b->level);
            coarsen(*b, a->level);
            if (equal_tensors_) {
                equal_tensors_->thin_out(*a, *b);
            }
        }
        for (std::size_t run = 0; run < sources_.size(); ++run) {
            if (const auto& step = steps[run]) {
                steps_to_catch_up_[run] -= steps_to_catch_up_[run] > 0 ? 1 : 0;
                results_.runs[run].add(*step);
                if (writer_) {
                    writer_->add_step(run, *step);
                }
            }
        }
        if (const auto compared = comparer_ ? comparer_->add(steps[0], steps[1]) : std::nullopt) {
            keep(*compared);
        }
        if (const auto& a = steps[0];
            stop_after_ && comparer_ && comparer_->have_parted() && a && !a->is_tail) {
            is_ended_early_ = steps_since_parting_++ == *stop_after_;
        }
        return (steps[0] || steps[1]) && !is_ended_early_;
    }

    const Results& results() {
        results_.nonfinite = {nonfinite_[0].first(), nonfinite_[1].first()};
        if (comparer_) {
            results_.report = comparer_->report(results_.runs[0].end, results_.runs[1].end);
            results_.layers.layers = row_maker_.layers();
        }
        return results_;
    }

    Results finish(const CompareOutputs& compare_outputs) {
        for (std::size_t run = 0; run < sources_.size(); ++run) {
            results_.runs[run].end = is_ended_early_ ? early_end() : masked(sources_[run]->end());
            if (const auto& finding = nonfinite_[run].first()) {
                results_.runs[run].nonfinite_json = finding_to_json(*finding);
            }
        }
        if (comparer_ && compare_outputs && !is_ended_early_ && !results_.interrupted()) {
            comparer_->add_outputs(compare_outputs(results()));
        }
        const Results& last = results();
        if (writer_) {
            writer_->finish(last.runs,
                            {comparison_to_json(last), last.growth,
                             comparer_ ? comparer_->harmless() : std::vector<FindingId>()});
        }
        return last;
    }

private:
    [[nodiscard]] RunEnd early_end() const {
        return {.message = "It was followed for " + counted(steps_since_parting_ - 1, "step") +
                           " after the one in which the runs part, and no further."};
    }

    void find_resume_point() {
        for (const std::size_t run : {0, 1}) {
            first_steps_[run] = sources_[run]->next();
        }
        for (const std::size_t run : {0, 1}) {
            const auto& own = first_steps_[run];
            if (const auto& twin = first_steps_[1 - run]; own && twin && may_resume(*twin, *own)) {
                steps_to_catch_up_[run] = sources_[run]->resume_points().find(*twin).value_or(0);
                if (steps_to_catch_up_[run] > 0) {
                    return;
                }
            }
        }
    }

    std::optional<Step> next_of(std::size_t run) {
        auto step = first_steps_[run] ? std::exchange(first_steps_[run], std::nullopt)
                                      : sources_[run]->next();
        if (step) {
            mask_secrets_in(*step);
            nonfinite_[run].add(*step);
        }
        return step;
    }

    void keep(const StepComparison& step) {
        if (step.distances) {
            results_.growth.push_back(step.distances->growth);
            append_step(results_.layers, step.step_a, row_maker_.row_of(step.distances->layers));
        }
        if (writer_) {
            writer_->add_comparison(step);
        }
    }

    std::span<RunSource* const> sources_;
    std::optional<std::int64_t> stop_after_;
    std::int64_t steps_since_parting_ = 0;
    bool is_ended_early_ = false;
    std::array<std::optional<Step>, 2> first_steps_;
    std::array<std::int64_t, 2> steps_to_catch_up_{};
    Results results_;
    std::array<NonFiniteTracker, 2> nonfinite_;
    RowMaker row_maker_;
    std::optional<EqualTensors> equal_tensors_;
    std::optional<Comparer> comparer_;
    std::optional<SessionWriter> writer_;
};

}  // namespace

Results run_pipeline(std::span<RunSource* const> sources, const std::filesystem::path& session,
                     const std::function<void(const Results&)>& on_progress,
                     const PipelineOptions& options) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds progress_interval{80};
    Pipeline pipeline(sources, session, options);
    for (Clock::time_point due; pipeline.advance();) {
        if (const auto now = Clock::now(); now >= due) {
            on_progress(pipeline.results());
            due = now + progress_interval;
        }
    }
    return pipeline.finish(options.compare_outputs);
}

std::function<void(const Results&)> stopping_when_asked(const Observer& observer) {
    return [&observer](const Results& /*so_far*/) {
        if (observer.should_stop()) {
            throw Stopped();
        }
    };
}

}  // namespace twinrun
