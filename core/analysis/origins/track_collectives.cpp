// Carries differences from rank to rank, through collectives and messages.

#include "core/analysis/origins/tracking.h"

namespace twinrun {
namespace {

std::size_t place_of(const Tracking& at, const OpPair& ops) {
    return &ops - at.step->ops.data();
}

void add_taint(const Tracking& at, Taint& to, const Taint& from) {
    if (from.differs) {
        to.add_difference(from.doubt);
        to.has_met_data |= from.has_met_data;
        at.ledger.merge(to.sightings, from.sightings);
    }
}

/// What is known so far of the inputs that differ. It notes no origin.
Taint known_taint_of_inputs(Tracking& at, const OpPair& ops) {
    Taint taint;
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        if (ops.a->inputs[index].hash == ops.b->inputs[index].hash) {
            continue;
        }
        const Taint& buffer = at.buffers[0][ops.a->inputs[index].buffer];
        add_taint(at, taint, buffer);
        if (buffer.exchange) {
            add_taint(at, taint, taint_of(at, *buffer.exchange));
        }
        // A collective's input may be a receiver's buffer, which holds anything beforehand.
        taint.differs |= !is_collective(ops.a->name.text());
    }
    return taint;
}

void give(Tracking& at, std::size_t op, const Taint& taint) {
    for (const std::size_t exchange : at.exchanges.routes.given_to_by(op)) {
        add_taint(at, *at.exchanges.given[exchange], taint);
    }
}

}  // namespace

StepExchanges::StepExchanges(const PairedStep& step) {
    std::vector<const OpRecord*> paired;
    std::map<Rank, std::size_t> after_last_op;
    for (const auto& [a, b] : step.ops) {
        paired.push_back(b != nullptr ? a : nullptr);
        const OpRecord* const either = a != nullptr ? a : b;
        const Rank rank = either != nullptr ? either->rank : no_rank;
        due_from.push_back(std::exchange(after_last_op[rank], paired.size()));
    }
    routes = Exchanges(paired);
    while (given.size() < routes.count()) {
        given.push_back(std::make_shared<Taint>());
    }
}

MarkedOp follow_collective(Tracking& at, const OpPair& ops) {
    ++at.ops_compared;
    const Taint taint = known_taint_of_inputs(at, ops);
    give(at, place_of(at, ops), taint);

    const Exchanges::Numbers& sources = at.exchanges.routes.taken_from_by(place_of(at, ops));
    std::shared_ptr<Exchange>& receipt = at.exchanges.receipts[sources];
    if (!receipt || sources.empty()) {
        receipt = std::make_shared<Exchange>(Exchange{*ops.a});
        for (const std::size_t exchange : sources) {
            receipt->given.push_back(at.exchanges.given[exchange]);
        }
    }
    for (const std::size_t run : {0, 1}) {
        for (const Operand& output : (run == 0 ? ops.a : ops.b)->outputs) {
            at.buffers[run][output.buffer].exchange = receipt;
        }
    }
    return taint.differs ? taint.inherited() : MarkedOp{OpMark::equal};
}

void exchange_inside_op(Tracking& at, const OpPair& ops, Taint& taint) {
    const std::size_t place = place_of(at, ops);
    give(at, place, taint);
    for (const std::size_t exchange : at.exchanges.routes.taken_from_by(place)) {
        // The ranks after this one have come up to their calls, and have yet to be followed.
        for (const std::size_t giver : at.exchanges.routes.givers_of(exchange)) {
            if (giver > place && at.exchanges.due_from[giver] <= place) {
                add_taint(at, taint, known_taint_of_inputs(at, at.step->ops[giver]));
            }
        }
        add_taint(at, taint, *at.exchanges.given[exchange]);
    }
}

Taint taint_of(const Tracking& at, const Exchange& exchange) {
    Taint taint;
    for (const auto& given : exchange.given) {
        add_taint(at, taint, *given);
    }
    return taint;
}

Sightings explain_exchange(Tracking& at, const Exchange& exchange) {
    if (Taint given = taint_of(at, exchange); given.differs || at.model_differs) {
        return std::move(given.sightings);
    }
    return {at.note(collective_origin(exchange.op, at.setups), {})};
}

}  // namespace twinrun
