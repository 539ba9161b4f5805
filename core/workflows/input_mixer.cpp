#include "core/workflows/input_mixer.h"

namespace twinrun {
namespace {

std::string name_of_suspect(const Evidence& input) {
    if (!input.line.empty()) {
        return input.line;
    }
    return input.symptom == Symptom::hash_seed ? "the hash seed" : "PyTorch's first seed";
}

}  // namespace

Pins InputMixer::pins_for(const Suspects& suspects, std::size_t pinned) const {
    const Tapes& a = suspects.a.tapes;
    const Tapes& b = suspects.b.tapes;
    Pins pins;
    const auto pin = [&](const TapedInput& input, const Tapes& from) {
        if (pins_process_ids_ || input.about.symptom != Symptom::process_id) {
            pins[input.key] = from.folder;
        }
    };
    // With all suspects pinned, the trial is to repeat run `a` in everything. An input that only
    // one run has taken keeps that run's values.
    for (const Tapes* run :
         pinned == suspects.row.size() ? std::array{&b, &a} : std::array{&a, &b}) {
        for (const TapedInput& input : run->inputs) {
            pin(input, *run);
        }
    }
    for (const TapedInput& suspect : std::span(suspects.row).first(pinned)) {
        pin(suspect, *suspects.source_of_suspects);
    }
    return pins;
}

Reading InputMixer::try_with(const Suspects& suspects, std::size_t pinned) {
    if (deadline_ && std::chrono::steady_clock::now() > *deadline_) {
        throw OutOfTime();
    }
    const std::uint64_t hash_seed =
        (pinned == suspects.row.size() ? suspects.a : suspects.b).hash_seed;
    while (true) {
        observer_->on_stage("Testing its cause: trial " + std::to_string(log_.size() + 1));
        const Pins pins = pins_for(suspects, pinned);
        const Reading reading = trials_->run(pins, hash_seed, suspects.kind.follows_variables);
        add_to_log(suspects, pinned, reading);
        if (reading != PinnedTrials::failed) {
            return reading;
        }
        // The program may look its process up by its id, as it does to measure its memory.
        pins_process_ids_ = false;
        if (pins_for(suspects, pinned) == pins) {
            throw Error(trials_->latest_failure());
        }
    }
}

void InputMixer::add_to_log(const Suspects& suspects, std::size_t pinned, Reading reading) {
    PinnedTrial& trial = log_.emplace_back(suspects.kind);
    for (const TapedInput& suspect : std::span(suspects.row).first(pinned)) {
        trial.pinned.push_back(name_of_suspect(suspect.about));
    }
    trial.released = static_cast<std::int64_t>(suspects.row.size() - pinned);
    if (reading == PinnedTrials::failed) {
        trial.result = TrialResult::failed;
    } else if (reading == trials_->of_run(Side::a)) {
        trial.result = TrialResult::as_run_a;
    } else if (reading == trials_->of_run(Side::b)) {
        trial.result = TrialResult::as_run_b;
    } else if (const auto same = std::ranges::find(readings_, reading); same != readings_.end()) {
        trial.repeats_trial = same - readings_.begin() + 1;
    }
    readings_.push_back(reading);
}

bool InputMixer::all_gave_one_result() const {
    return std::ranges::adjacent_find(readings_, std::not_equal_to()) == readings_.end();
}

}  // namespace twinrun
