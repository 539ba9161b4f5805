#pragma once

// Which events can stand behind which origins. Each function looks at one family of events, and
// adds a lead for each that differs between the runs, or is unsafe in itself, and can reach the op.

#include "core/analysis/align/paired_step.h"
#include "core/analysis/finding.h"
#include "core/analysis/leads/attribute_history.h"
#include "core/analysis/leads/generator_history.h"

namespace twinrun {

/// What a rule is given: a finding, and all that is known at that point of the runs.
struct RuleInput {
    const Finding& origin;
    OpPair ops;  ///< Both are null if no op made the difference.
    const PairedStep& step;
    const EventHistory& events;
    const GeneratorHistory& generators;
    const AttributeHistory& attributes;
    std::optional<Side> resumed;  ///< The run that went on from a checkpoint of the other's.

    [[nodiscard]] bool shows(std::initializer_list<Symptom> symptoms) const {
        return origin.evidence.is(symptoms);
    }

    /// Whether values differ that no recorded op made.
    [[nodiscard]] bool has_outside_values() const {
        using enum Symptom;
        return shows({outside_input, reordered_input, reordered_tensors, arguments,
                      hyper_parameters, changed_outside_ops, layer_values});
    }

    /// Whether one run has an op or a layer that the other lacks.
    [[nodiscard]] bool is_detour() const {
        return shows({Symptom::extra_op, Symptom::extra_layer});
    }
};

/// Only the leads of the best strength that has any are reported.
enum class Strength : std::uint8_t { strong, likely, possible, last_resort };
using Candidates = std::map<Strength, std::vector<Evidence>>;

void find_in_draws(const RuleInput& input, Candidates& found);
void find_in_data(const RuleInput& input, Candidates& found);

/// Listings and generators outside PyTorch, which can change any value that Python computes.
void find_in_python(const EventHistory& events, const GeneratorHistory& generators, Rank rank,
                    Candidates& found);

void find_in_batch(const RuleInput& input, Candidates& found);
void find_in_modes(const RuleInput& input, Candidates& found);
void find_in_compiled_graph(const RuleInput& input, Candidates& found);
void find_in_progress(const RuleInput& input, Candidates& found);

/// The readings of clocks and the like that differ, the most recent first.
std::vector<Evidence> find_differing_inputs(const EventHistory& events, Rank rank);

/// Adds where the resumed run restores that state, and where a copy of it was saved.
void add_checkpoint_lines(const EventHistory& events, Side resumed, Rank rank, Evidence& lost);

/// The indices of two batches, from the first that differs.
ValueDifference samples_of(const EventPair& batches);

/// If the last load of weights missed that parameter or buffer.
std::optional<Evidence> find_missed_key(const EventHistory& events, const LayerKey& key);

/// For a draw that has gone into the weights of a model which is loaded, and only evaluated.
std::optional<Evidence> find_unloaded_weights(const RuleInput& input);

/// What differs in the first step after a resume, whether or not it has had an effect yet.
std::vector<Evidence> find_lost_state(const EventHistory& events, const PairedStep& step,
                                      Rank rank);

/// Adds a lead for each subject of that kind whose values differ.
inline void add_differing(const EventHistory& events, EventKind kind, Rank rank, Symptom symptom,
                          std::vector<Evidence>& leads) {
    for (const EventPair& pair : events.all(kind, rank)) {
        if (pair.differs()) {
            leads.push_back(pair.lead(symptom));
        }
    }
}

}  // namespace twinrun
