// Carries differences from the inputs of ops to their results, and notes those that are new.

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/origins/tracking.h"

namespace twinrun {
namespace {

Sightings explain_input(Tracking& at, const OpPair& ops, const Operand& input,
                        const Taint& buffer) {
    if (buffer.exchange) {
        return explain_exchange(at, *buffer.exchange);
    }
    if (at.model_differs && may_come_from_the_model(*ops.a, input)) {
        return {};
    }
    if (Sightings seeds = seeds_behind_batch(at, ops); !seeds.empty()) {
        return seeds;
    }
    return {at.note_at_this_op(outside_input_origin(ops, input, buffer.of_model, at.setups), ops)};
}

void explain_draws(Tracking& at, const OpPair& ops, Taint& taint) {
    const auto [reasons, family] = at.generators.parting_at(ops);
    Sightings sightings = reasons.value_or(Sightings());
    if (!reasons && !at.ledger.has_confirmed(family)) {
        sightings = {at.note_at_this_op(
            origin_at(*ops.a, Cause::random_state, {Symptom::generator_state}), ops, family)};
    }
    if (!at.setups.have_read_outs) {
        at.ledger.confirm(sightings);
    }
    at.ledger.merge(taint.sightings, sightings);
    taint.has_met_data = !draws_a_seed(*ops.a);  // Random numbers are data, unlike a timing.
}

void explain_different_results(Tracking& at, const OpPair& ops, Taint& taint) {
    if (have_other_arguments(ops)) {
        const Taint& host_a = at.buffers[0][BufferId::host];
        const Taint& host_b = at.buffers[1][BufferId::host];
        if (host_a.differs || host_b.differs) {
            at.ledger.merge(taint.sightings, host_a.sightings);
            at.ledger.merge(taint.sightings, host_b.sightings);
        } else if (!taint.differs) {
            taint.sightings.push_back(at.note_at_this_op(argument_origin(*ops.a), ops));
        }
    } else if (!taint.differs && may_leave_cells_unwritten(*ops.a)) {
        // The next op to read the result shows whether the cells that differ are ones that count.
        taint.sightings.push_back(at.note_at_this_op(kernel_origin(ops, at.setups), ops));
    } else if (!taint.differs) {
        at.ledger.confirm({at.note_at_this_op(kernel_origin(ops, at.setups), ops)});
    }
}

void explain_results(Tracking& at, const OpPair& ops, bool differs, Taint& taint) {
    const bool drew = ops.a->generator != Hash::absent && ops.b->generator != Hash::absent;
    const bool drew_apart = drew && ops.a->generator != ops.b->generator;
    if (differs && drew_apart) {
        explain_draws(at, ops, taint);
    } else if (differs) {
        explain_different_results(at, ops, taint);
    }
    // From different states, results are equal only by chance. The next draw will tell.
    if (drew && !drew_apart) {
        at.generators.add_equal_states(ops,
                                       differs ? std::optional(taint.sightings) : std::nullopt);
    }
    if (drew && draws_a_seed(*ops.a)) {
        at.generators.add_seed(*ops.a, differs ? taint.sightings : Sightings());
    }
}

/// Returns whether any of the results differs, even a scratch one.
bool write_results(Tracking& at, const OpPair& ops, const Taint& taint) {
    bool any_differs = false;
    for (std::size_t index = 0; index < ops.a->outputs.size(); ++index) {
        const Operand& a = ops.a->outputs[index];
        const Operand& b = ops.b->outputs[index];
        Taint written{.of_model = taint.of_model};
        if (a.hash != b.hash) {
            written.scratch = is_scratch_output(ops.a->name.text(), index);
            written.differs = !written.scratch;
            written.has_met_data = taint.has_met_data;
            written.is_seed = draws_a_seed(*ops.a);
            written.sightings = taint.sightings;
            if (written.differs && a.buffer == BufferId::host) {
                judge_read_out(at, taint, true);
                written = taint.is_seed ? Taint() : written;
            }
            any_differs = true;
        }
        at.write(0, a, written);
        at.write(1, b, written);
    }
    return any_differs;
}

}  // namespace

Taint taint_of_inputs(Tracking& at, const OpPair& ops) {
    Taint taint;
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        const Operand& a = ops.a->inputs[index];
        const Operand& b = ops.b->inputs[index];
        // An absent tensor has no buffer, and must not pick up or leave a taint.
        Taint nowhere;
        Taint& in_a = a.buffer == BufferId::host ? nowhere : at.buffers[0][a.buffer];
        Taint& in_b = b.buffer == BufferId::host ? nowhere : at.buffers[1][b.buffer];
        in_a.of_model = in_b.of_model = in_a.of_model || in_b.of_model;
        taint.of_model |= in_a.of_model;
        if (a.hash == b.hash && a.fills_buffer && b.fills_buffer) {
            in_a = in_b = {.of_model = in_a.of_model};  // The whole buffer is equal again.
        }
        if (a.hash == b.hash || in_a.scratch) {
            taint.has_met_data |= a.hash != Hash::absent && !a.layout->is_one_number();
            continue;
        }
        forget_unseen_loader_ops(at, ops, {&in_a, &in_b});
        if (in_a.exchange || (!in_a.differs && !in_b.differs)) {
            at.ledger.merge(in_a.sightings, explain_input(at, ops, a, in_a));
            in_a.differs = in_b.differs = true;
        }
        taint.differs = true;
        taint.is_seed |= in_a.is_seed;
        taint.has_met_data |= in_a.has_met_data || in_b.has_met_data ||
                              (in_a.exchange && in_a.exchange->inputs.has_met_data);
        at.ledger.merge(taint.sightings, in_a.sightings);
        at.ledger.merge(taint.sightings, in_b.sightings);
        at.ledger.merge(in_b.sightings, in_a.sightings);
    }
    return taint;
}

MarkedOp follow_paired_op(Tracking& at, const OpPair& ops) {
    ++at.ops_compared;
    const bool differs = results_differ(ops);
    if (ops.a->on_side_thread && !differs) {
        return {OpMark::equal};  // Its place in the list is not when it ran, so it clears no taint.
    }
    at.phase = ops.a->phase;
    at.current_detour.reset();
    Taint taint = taint_of_inputs(at, ops);
    taint.of_model |= at.phase >= Phase::backward;  // A tensor may be trained outside any module.
    follow_into_batch(at, ops, taint);
    explain_results(at, ops, differs, taint);
    MarkedOp marked{OpMark::equal};
    if (differs) {
        marked = taint.inherited();
        if (taint.of_model && !only_keeps_a_difference(ops) && !may_leave_cells_unwritten(*ops.a)) {
            at.ledger.confirm(taint.sightings);
            at.model_differs = true;
        }
    }
    if (write_results(at, ops, taint) && !differs) {
        marked.mark = OpMark::harmless;
    }
    return marked;
}

void follow_extra_op(Tracking& at, const OpRecord& op, std::size_t run) {
    if (op.on_side_thread || op.name.text() == pseudo_ops::unwritten) {
        return;  // Timing decides whether a step has these.
    }
    if (is_read_out(op.name.text())) {
        return;  // It computes nothing.
    }
    const auto note_it = [&](Cause cause, Symptom symptom) {
        return at.note(origin_at(op, cause, {symptom, side_of(run)}),
                       run == 0 ? OpPair{&op, nullptr} : OpPair{nullptr, &op});
    };
    Taint taint{.differs = true, .has_met_data = true};
    if (at.step->moved_ops.contains(&op)) {
        taint = {};
    } else if (op.generator != Hash::absent && at.generators.is_in_step(op, run)) {
        taint.sightings = {note_it(Cause::random_state, Symptom::extra_draw)};
        at.generators.add_extra_draw(op, run, taint.sightings.front());
    } else {
        if (!at.current_detour) {
            at.current_detour = note_it(Cause::control_flow, Symptom::extra_op);
        }
        taint.sightings = {*at.current_detour};
    }
    for (const Operand& input : op.inputs) {
        if (input.buffer != BufferId::host) {
            const Taint& buffer = at.buffers[run][input.buffer];
            taint.of_model |= buffer.of_model;
            at.ledger.merge(taint.sightings, buffer.sightings);
        }
    }
    for (const Operand& output : op.outputs) {
        at.write(run, output, taint);
    }
}

}  // namespace twinrun
