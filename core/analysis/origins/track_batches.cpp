// What a DataLoader's seed and workers say about a batch that differs.

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/origins/tracking.h"

namespace twinrun {

Sightings seeds_behind_batch(const Tracking& at, const OpPair& ops) {
    return ops.a->name.text() == pseudo_ops::batch && at.leads.workers_drew_apart(ops.a->rank)
               ? at.generators.sightings_of_last_seed(ops.a->rank)
               : Sightings();
}

void forget_unseen_loader_ops(const Tracking& at, const OpPair& ops,
                              const std::array<Taint*, 2>& buffers) {
    if (ops.a->name.text() != pseudo_ops::batch || !at.leads.one_run_has_workers(ops.a->rank)) {
        return;
    }
    for (Taint* buffer : buffers) {
        const auto erased = std::erase_if(buffer->sightings, [&](const Sighting& each) {
            return at.ledger.origin_of(each).evidence.only_in.has_value();
        });
        buffer->differs &= erased == 0 || !buffer->sightings.empty();
    }
}

void follow_into_batch(Tracking& at, const OpPair& ops, const Taint& taint) {
    if (ops.a->name.text() == pseudo_ops::batch) {
        at.ledger.revise(taint.sightings,
                         [&](Finding& origin) { at.leads.follow_into_batch(origin); });
    }
}

MarkedOp follow_batch_without_ops(Tracking& at, const OpPair& ops) {
    if (!results_differ(ops)) {
        return {OpMark::equal};
    }
    if (!at.model_differs) {
        const Taint taint = taint_of_inputs(at, ops);
        follow_into_batch(at, ops, taint);
        at.ledger.confirm(taint.sightings);
        at.model_differs = true;
    }
    return {OpMark::inherited};
}

}  // namespace twinrun
