#include "core/workflows/pinned_trials.h"

#include "core/base/collect.h"
#include "core/plan/run_setup.h"
#include "core/trace/digest.h"
#include "core/view/session_browser.h"
#include "core/workflows/origin_op.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// An output is known only by how it differs from run A's.
Reading reading_of(const std::vector<OutputComparison>& outputs, const std::string& name) {
    const auto output = std::ranges::find(outputs, name, &OutputComparison::name);
    if (output == outputs.end() || !output->differs) {
        return 0;
    }
    return std::hash<std::string>()(output->first.where + '\n' + output->first.b);
}

}  // namespace

PartedPair::PartedPair(const RunGroup& runs, const Results& results, Variation made_with)
    : tapes{runs.tapes_of(0), runs.tapes_of(1)},
      b_saw_what_a_wrote(runs.files_before_b() != nullptr),
      changes(std::move(made_with)) {
    if (const Finding* const first = results.first_difference();
        first != nullptr && first->is_in_an_output()) {
        outputs_of_a = runs.outputs_of(0, results.runs.front().end);
    }
}

PinnedTrials::PinnedTrials(const Baseline& baseline, const PartedPair& pair, const Results& results,
                           const fs::path& session, std::optional<WhatToRecord> record)
    : baseline_(&baseline),
      pair_(&pair),
      results_(&results),
      origin_(*results.first_difference()),
      folder_(baseline.workspace.folder() / "search"),
      record_for_values_(std::move(record)) {
    if (origin_.is_in_an_output()) {
        of_runs_ = {0,
                    reading_of(results.report.value_or(Report()).outputs, origin_.evidence.output)};
        return;
    }
    const StepDetail detail = SessionBrowser(session).step(origin_.step);
    const OpPointers ops = ops_of(origin_, detail);
    for (const std::size_t run : {0, 1}) {
        if (ops[run] != nullptr) {
            addresses_[run] = address_of(*ops[run], detail.runs[run]);
        }
        of_runs_[run] = read(detail.runs[run], run);
    }
}

Reading PinnedTrials::read(const Step& step, std::size_t run) const {
    if (const auto& address = addresses_[run]) {
        const OpRecord* const op = find_op(step, *address);
        std::vector<Hash> hashes = op != nullptr ? hashes_of(*op) : std::vector<Hash>();
        hashes.push_back(op != nullptr ? op->scalars : Hash::absent);
        return digest(hashes);
    }
    if (!origin_.op.empty()) {  // One run makes this call more often, or with other shapes.
        std::vector<Hash> hashes;
        for (const OpRecord& op : step.ops) {
            if (op.name.text() == origin_.op && op.site.source.text() == origin_.source) {
                std::ranges::copy(hashes_of(op), std::back_inserter(hashes));
            }
        }
        return digest(hashes);
    }
    if (origin_.evidence.symptom == Symptom::extra_steps) {
        return digest(step.is_tail || step.ops.empty());
    }
    return digest(collect(step.layers, [](const auto& layer) { return layer.operand.hash; }));
}

Reading PinnedTrials::read_outputs(const Trial& trial) const {
    OutputPair outputs{
        .runs = {pair_->outputs_of_a, trial.runs().outputs_of(0, trial.steps().end())},
        .launch_folder = RunSetup(results_->runs.front().info).launch_folder,
        .b_saw_what_a_wrote = pair_->b_saw_what_a_wrote};
    return reading_of(compare_outputs(std::move(outputs), *results_, {}), origin_.evidence.output);
}

Reading PinnedTrials::follow(const Trial& trial) {
    Step of_origin;
    while (auto step = trial.steps().next()) {
        if (step->index == origin_.step) {
            of_origin = std::move(*step);
        }
    }
    trial.finish();
    if (origin_.is_in_an_output()) {
        return read_outputs(trial);
    }
    const Reading reading = read(of_origin, 1);
    const bool is_like_a_run = std::ranges::count(of_runs_, reading) > 0;
    if (record_for_values_ && (is_like_a_run || captures_.size() < 2) &&
        std::ranges::count(captures_, reading, &std::pair<Reading, Capture>::first) == 0) {
        captures_.emplace_back(reading, Capture(std::move(of_origin), trial.journal(1)));
    }
    return reading;
}

Reading PinnedTrials::run(Pins pins, std::uint64_t hash_seed, bool follows_variables) {
    const StepIndex step = origin_.step;
    Variation variation = pair_->changes;
    variation.pins = std::move(pins);
    variation.variables["PYTHONHASHSEED"] = std::to_string(hash_seed);
    variation.record = record_for_values_.value_or(
        WhatToRecord{.levels = {.level = Level::state, .op_steps = {{step, step}}}});
    variation.record.tapes_inputs = variation.record.follows_identities = true;
    variation.record.follows_variables = follows_variables;
    if (!origin_.is_in_an_output()) {
        variation.last_step = step;
    }
    ++count_;
    try {
        const Trial trial = run_trial(*baseline_, Runs::b, variation);
        const Reading reading = follow(trial);
        fs::rename(trial.runs().tapes_of(0), latest_tapes());
        return reading;
    } catch (const Stopped&) {
        throw;
    } catch (const Error& error) {
        latest_failure_ = error.what();
        return failed;
    }
}

fs::path PinnedTrials::latest_tapes() const {
    return absolute(folder_.folder() / std::to_string(count_));
}

std::optional<std::array<Capture, 2>> PinnedTrials::captures() const {
    if (captures_.size() < 2) {
        return std::nullopt;
    }
    auto ordered = collect(captures_, [](const auto& each) { return &each; });
    std::ranges::stable_sort(ordered, {}, [this](const auto* each) {
        return static_cast<int>(each->first == of_runs_[1]) -
               static_cast<int>(each->first == of_runs_[0]);
    });
    return std::array{ordered.front()->second, ordered.back()->second};
}

}  // namespace twinrun
