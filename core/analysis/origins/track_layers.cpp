// Confirms the origins whose differences reach the model's tensors.

#include "core/analysis/origins/tracking.h"
#include "core/trace/forms.h"

namespace twinrun {
namespace {

void blame_unrecorded_ops(Tracking& at, const LayerKey& layer, bool were_in_the_step_before) {
    if (!at.model_differs) {
        Finding origin = unexplained_layer_origin(layer, phase_of(layer.role), true);
        origin.level = were_in_the_step_before ? Level::state : Level::ops;
        at.has_lost_the_trail = true;
        at.ledger.confirm({at.note_unseen(origin)});
        at.model_differs = true;
    }
}

/// For a layer that differs. If the ops that wrote it differed too, they explain it already.
void explain_layer(Tracking& at, std::span<Taint* const> buffers, const LayerKey& layer,
                   bool is_in_both) {
    if (buffers.front()->exchange) {
        at.ledger.confirm(explain_exchange(at, *buffers.front()->exchange));
        return;
    }
    if (std::ranges::any_of(buffers, &Taint::differs)) {
        return;
    }
    if (std::ranges::any_of(buffers, &Taint::was_skipped)) {
        blame_unrecorded_ops(at, layer, false);
    } else if ((is_state(layer.role) && !at.has_lost_the_trail) || !at.model_differs) {
        at.ledger.merge(buffers.front()->sightings,
                        {at.note(unexplained_layer_origin(layer, at.phase, is_in_both), {})});
    }
}

void confirm_writers(Tracking& at, Taint& buffer, const LayerKey& layer) {
    buffer.add_difference(Doubt::none);
    if (is_state(layer.role)) {
        at.ledger.revise(buffer.sightings,
                         [&](Finding& origin) { at.leads.follow_into_state(origin, layer); });
    }
    at.ledger.confirm(buffer.sightings);
}

}  // namespace

template <class Record>
void check_layer(Tracking& at, const RecordPair<Record>& layer) {
    const Role role = layer.key().role;
    const bool is_tail = at.step->a->is_tail;
    at.has_layers |= !is_state(role) || !is_tail;  // At the end, idle modules are read too.
    // Recordings of format 1 have no state at their end.
    const bool must_be_in_both =
        role == Role::gradient || (role == Role::optimizer_state && !is_tail);
    if (!layer.in_both() && !must_be_in_both) {
        // A validation pass in one run does this. If it matters, a layer of both runs shows it.
        at.has_unpaired_layers = true;
        return;
    }
    const bool differs =
        !layer.in_both() || !count_as_equal(role, layer.a->operand, layer.b->operand);
    std::vector<Taint*> buffers;
    for (const std::size_t run : {0, 1}) {
        if (const Record* record = run == 0 ? layer.a : layer.b) {
            buffers.push_back(&at.buffers[run][record->operand.buffer]);
        }
    }
    // The state at a step's start was made by the step before. At level `state`, that step did not
    // read all of it, so a difference may be older than it looks.
    const bool is_left_over = std::same_as<Record, FoundState> && at.level_before == Level::state;
    if (!at.has_ops() || (is_left_over && differs && !at.model_differs)) {
        if (differs) {
            blame_unrecorded_ops(at, layer.key(), is_left_over);
        }
        return;
    }
    if (differs) {
        explain_layer(at, buffers, layer.key(), layer.in_both());
    }
    at.model_differs |= differs;
    for (Taint* buffer : buffers) {
        buffer->of_model = true;
        if (differs) {
            confirm_writers(at, *buffer, layer.key());
        }
    }
}

template void check_layer(Tracking&, const RecordPair<LayerRecord>&);
template void check_layer(Tracking&, const RecordPair<FoundState>&);

}  // namespace twinrun
