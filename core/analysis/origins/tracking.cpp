#include "core/analysis/origins/tracking.h"

#include "core/analysis/origins/surroundings.h"

namespace twinrun {

Sighting Tracking::note(Finding origin, const OpPair& ops, Family family) {
    if (ops.a != nullptr && ops.b != nullptr && origin.source == ops.a->site.source.text()) {
        origin.place_twin_at(ops.b, Side::b);
    }
    origin.level = std::min(origin.level, step->a->level);
    const bool is_a_guess = origin.level < Level::ops && origin.op != pseudo_ops::batch;
    if (is_a_guess) {
        origin.cause = Cause::unknown;
        origin.certainty = Certainty::unknown;
        origin.evidence = {.symptom = Symptom::unrecorded_ops, .role = origin.evidence.role};
    }
    const auto complete = [&](Finding& found) {
        if (!is_a_guess) {
            look_around(found, ops, *step, distances);
            leads.follow(found, ops);
        }
    };
    return ledger.add(std::move(origin), step->a->index, complete, family);
}

Sighting Tracking::note_at_this_op(Finding origin, const OpPair& ops, Family family) {
    return born_in_this_op.emplace(note(std::move(origin), ops, family));
}

Sighting Tracking::note_unseen(Finding origin) {
    origin.level = std::min(origin.level, Level::layers);
    return note(std::move(origin), {});
}

void Tracking::write(std::size_t run, const Operand& output, const Taint& taint) {
    if (output.hash == Hash::absent) {
        return;
    }
    Taint& buffer = buffers[run][output.buffer];
    if (output.fills_buffer) {
        ledger.note_overwritten(taint.differs ? Sightings() : buffer.sightings);
        buffer = {.of_model = buffer.of_model};
    }
    buffer.of_model |= taint.of_model;
    if (taint.differs) {
        buffer.add_difference(taint.doubt);
    }
    buffer.was_skipped |= taint.was_skipped;
    buffer.is_seed |= taint.is_seed;
    buffer.has_met_data |= taint.has_met_data;
    ledger.merge(buffer.sightings, taint.sightings);
}

}  // namespace twinrun
