// Judges the differences that a program takes out of PyTorch, by printing or saving them.

#include "core/analysis/origins/tracking.h"

namespace twinrun {

MarkedOp follow_read_out(Tracking& at, const OpPair& ops) {
    const auto shape = [](const Operand& input) { return input.layout->shape; };
    if (!std::ranges::equal(ops.a->inputs, ops.b->inputs, {}, shape, shape)) {
        return {OpMark::equal};  // The runs read out different things.
    }
    if (!at.has_ops() && at.model_differs) {
        return {call_of(*ops.a) == call_of(*ops.b) ? OpMark::equal : OpMark::inherited};
    }
    const Taint taint = taint_of_inputs(at, ops);
    if (!taint.differs) {
        return {OpMark::equal};
    }
    judge_read_out(at, taint,
                   ops.a->name.text() != pseudo_ops::read_out_by_saving &&
                       ops.a->inputs.front().layout->is_one_number());
    return taint.inherited();
}

void judge_read_out(Tracking& at, const Taint& taint, bool is_one_number) {
    at.ledger.note_read_out(taint.sightings);
    // One number that is made of outside values alone is a measurement, such as the mean time of a
    // step. And once the model differs, its values may have come back by way of Python.
    if (!at.model_differs && (!is_one_number || taint.has_met_data || taint.of_model)) {
        at.ledger.confirm(taint.sightings);
    }
}

}  // namespace twinrun
