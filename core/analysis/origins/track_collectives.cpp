// Carries differences from rank to rank, through the collectives.

#include "core/analysis/origins/tracking.h"

namespace twinrun {

MarkedOp follow_collective(Tracking& at, const OpPair& ops) {
    ++at.ops_compared;
    const std::size_t round = at.exchanges_joined[ops.a->rank]++;
    if (round == at.exchanges.size()) {
        at.exchanges.push_back(std::make_shared<Exchange>(Exchange{*ops.a}));
    }
    Taint& given = at.exchanges[round]->inputs;
    MarkedOp marked{OpMark::equal};
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        // Without a taint it is no origin here: a receiver's buffer holds anything beforehand.
        const Taint& buffer = at.buffers[0][ops.a->inputs[index].buffer];
        if (ops.a->inputs[index].hash != ops.b->inputs[index].hash && buffer.differs) {
            given.differs = true;
            given.has_met_data |= buffer.has_met_data;
            at.ledger.merge(given.sightings, buffer.sightings);
            marked = buffer.inherited();
        }
    }
    for (const std::size_t run : {0, 1}) {
        for (const Operand& output : (run == 0 ? ops.a : ops.b)->outputs) {
            at.buffers[run][output.buffer].exchange = at.exchanges[round];
        }
    }
    return marked;
}

Sightings explain_exchange(Tracking& at, const Exchange& exchange) {
    if (exchange.inputs.differs || at.model_differs) {
        return exchange.inputs.sightings;
    }
    return {at.note(collective_origin(exchange.op, at.setups), {})};
}

}  // namespace twinrun
