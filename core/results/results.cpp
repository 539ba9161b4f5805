#include "core/results/results.h"

#include <algorithm>

#include "core/plan/run_setup.h"

namespace twinrun {

void Results::take(RoundingReport judgement) {
    const Floors& floors = judgement.floors;
    if (!floors.growth.empty()) {
        growth = floors.growth;
    }
    floor_multiples = {.layers = floors.layers};
    for (auto cell = floors.judged.begin();
         cell != floors.judged.end() && cell->step < end_step();) {
        const StepIndex step = floors.judged.front().step + floor_multiples.steps;
        CellRow row(floors.layers.size());
        for (; cell != floors.judged.end() && cell->step == step; ++cell) {
            row[cell->layer].merge({cell->measure, cell->distance, cell->multiple()});
        }
        append_step(floor_multiples, step, row);
    }
    rounding = std::move(judgement);
}

void Results::adopt_cause_search() {
    if (trials.cause_search && report && !report->origins.empty()) {
        report->origins.front() = trials.cause_search->finding;
    }
}

std::optional<Excerpt> Results::stored_lines(const std::string& place, int lines_around,
                                             Side run) const {
    const bool is_a = run == Side::a;
    std::vector<const StoredSource*> sources;
    if (const Grafts* const all = grafts()) {
        sources.push_back(is_a ? &all->source_a : &all->source_b);
    }
    sources.push_back(&(is_a ? runs.front() : runs.back()).source);
    if (RunSetup(runs.front().info).revision.empty()) {
        sources.push_back(&(is_a ? runs.back() : runs.front()).source);
        sources.push_back(trials.cause_search ? &trials.cause_search->source : nullptr);
    }
    for (const StoredSource* source : sources) {
        if (auto lines = source != nullptr ? source->around(place, lines_around) : std::nullopt) {
            return lines;
        }
    }
    return std::nullopt;
}

const Floors& Results::floors() const {
    static const Floors none;
    return rounding ? rounding->floors : none;
}

const Finding* Results::finding() const {
    if (const RoundingReport* const judged = up_to_rounding()) {
        return judged->first_beyond ? &*judged->first_beyond : nullptr;
    }
    return first_difference();
}

std::optional<Finding> Results::first_nonfinite() const {
    auto [a, b] = nonfinite;
    if (b) {
        b->step += shift_of(1);
    }
    const bool is_in_b = b && (!a || b->step < a->step);
    std::optional<Finding> first = is_in_b ? b : a;
    if (first && runs.size() == 2 && (!a || !b || a->step != b->step)) {
        first->evidence.only_in = is_in_b ? Side::b : Side::a;
    }
    return first;
}

bool Results::emulated() const {
    return std::ranges::any_of(runs, &RunOverview::emulated) ||
           (trials.fix && trials.fix->was_emulated);
}

std::int64_t Results::steps() const {
    return runs.empty() ? 0 : std::ranges::min_element(runs, {}, &RunOverview::steps)->steps;
}

StepIndex Results::end_step() const {
    StepIndex end = 0;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        end = std::max(end, runs[run].steps + shift_of(run));
        for (const ScalarSeries& series : runs[run].losses) {
            end = std::max(end, series.end_step() + shift_of(run));
        }
    }
    return end;
}

std::optional<double> Results::loss_at(std::size_t run, StepIndex step) const {
    const std::vector<ScalarSeries>& losses = runs.at(run).losses;
    return losses.empty() ? std::nullopt : losses.front().at(step - shift_of(run));
}

bool Results::any_run_ended(Ending ending) const {
    return std::ranges::any_of(
        runs, [ending](const RunOverview& run) { return run.end.ending == ending; });
}

}  // namespace twinrun
