// Carries differences from the inputs of ops to their results, and notes those that are new.

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/origins/tracking.h"
#include "core/trace/forms.h"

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
    if (buffer.was_skipped) {
        return {at.note_unseen(origin_at(*ops.a, Cause::unknown, {}))};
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
    taint.doubt = Doubt::none;
    taint.has_met_data = !draws_a_seed(*ops.a);  // Random numbers are data, unlike a timing.
}

void explain_other_arguments(Tracking& at, const OpPair& ops, Taint& taint) {
    const Taint& host_a = at.buffers[0][BufferId::host];
    const Taint& host_b = at.buffers[1][BufferId::host];
    if (host_a.differs || host_b.differs) {
        at.ledger.merge(taint.sightings, host_a.sightings);
        at.ledger.merge(taint.sightings, host_b.sightings);
    } else if (!taint.differs) {
        taint.sightings.push_back(at.note_at_this_op(argument_origin(*ops.a), ops));
    }
    taint.add_difference(Doubt::none);
}

/// The op gave two results for the same inputs, or for inputs that differ only in side results.
void suspect_kernel(Tracking& at, const OpPair& ops, Taint& taint) {
    Finding origin = kernel_origin(ops, at.setups);
    const bool races = is_known_to_race(ops, at.setups);
    if (taint.differs && !races) {
        origin.certainty = Certainty::unknown;
    }
    const Sighting sighting = at.note_at_this_op(std::move(origin), ops);
    taint = {.of_model = taint.of_model,
             .differs = true,
             .doubt = Doubt::unproven,
             .has_met_data = true,
             .sightings = {sighting}};
    at.ledger.note_kernel(sighting);
    if (has_an_equal_result(ops)) {
        at.ledger.keep_quiet({sighting});
    } else if (races) {
        at.ledger.confirm({sighting});
        taint.doubt = Doubt::none;
    }
}

void explain_different_results(Tracking& at, const OpPair& ops, Taint& taint) {
    // A backward op is given its forward's seeds and workspace, whether it uses them or not. If
    // they are all that it is given, it only moves them, as from the host to a GPU.
    const bool may_ignore_difference = taint.doubt == Doubt::side_result &&
                                       ops.a->phase == Phase::backward && ops.a->inputs.size() > 1;
    if (have_other_arguments(ops)) {
        explain_other_arguments(at, ops, taint);
    } else if (!taint.differs || may_ignore_difference) {
        suspect_kernel(at, ops, taint);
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

Doubt doubt_on_result(const OpPair& ops, std::size_t output, Doubt of_op) {
    if (of_op == Doubt::none) {
        return of_op;
    }
    const bool is_a_copy =
        ops.a->inputs.size() == 1 && ops.a->inputs.front().hash == ops.a->outputs[output].hash;
    if (main_results_agree(ops) && is_side_result(*ops.a, output)) {
        return Doubt::side_result;
    }
    return is_a_copy ? of_op : Doubt::unproven;
}

void write_results(Tracking& at, const OpPair& ops, const Taint& taint) {
    for (std::size_t index = 0; index < ops.a->outputs.size(); ++index) {
        const Operand& a = ops.a->outputs[index];
        const Operand& b = ops.b->outputs[index];
        Taint written{.of_model = taint.of_model};
        if (!have_equal_values(a, b)) {
            written.differs = true;
            written.doubt = doubt_on_result(ops, index, taint.doubt);
            written.has_met_data = taint.has_met_data;
            written.is_seed = draws_a_seed(*ops.a);
            written.sightings = taint.sightings;
            if (a.buffer == BufferId::host) {
                judge_read_out(at, taint, true);
                written = taint.is_seed ? Taint() : written;
            }
        }
        at.write(0, a, written);
        at.write(1, b, written);
    }
}

}  // namespace

Taint taint_of_inputs(Tracking& at, const OpPair& ops) {
    Taint taint;
    Sightings of_side_results;
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        const Operand& a = ops.a->inputs[index];
        const Operand& b = ops.b->inputs[index];
        // An absent tensor has no buffer, and must not pick up or leave a taint.
        Taint nowhere;
        Taint& in_a = a.buffer == BufferId::host ? nowhere : at.buffers[0][a.buffer];
        Taint& in_b = b.buffer == BufferId::host ? nowhere : at.buffers[1][b.buffer];
        in_a.of_model = in_b.of_model = in_a.of_model || in_b.of_model;
        taint.of_model |= in_a.of_model;
        const bool are_equal = have_equal_values(a, b);
        if (are_equal && a.fills_buffer && b.fills_buffer) {
            in_a = in_b = {.of_model = in_a.of_model};  // The whole buffer is equal again.
        }
        if (are_equal) {
            at.ledger.keep_quiet(in_a.sightings);  // The program uses a part that is equal.
            taint.has_met_data |= a.hash != Hash::absent && !a.layout->is_one_number();
            continue;
        }
        forget_unseen_loader_ops(at, ops, {&in_a, &in_b});
        if (in_a.exchange || (!in_a.differs && !in_b.differs)) {
            at.ledger.merge(in_a.sightings, explain_input(at, ops, a, in_a));
            in_a.add_difference(Doubt::none);
            in_b.add_difference(Doubt::none);
        }
        const Doubt doubt = std::min(in_a.doubt, in_b.doubt);
        taint.add_difference(doubt);
        taint.is_seed |= in_a.is_seed;
        taint.has_met_data |= in_a.has_met_data || in_b.has_met_data ||
                              (in_a.exchange && taint_of(at, *in_a.exchange).has_met_data);
        at.ledger.merge(in_b.sightings, in_a.sightings);
        at.ledger.merge(doubt == Doubt::side_result ? of_side_results : taint.sightings,
                        in_b.sightings);
    }
    // Any other input that differs is a better reason than a seed or a workspace.
    if (taint.doubt == Doubt::side_result) {
        taint.sightings = std::move(of_side_results);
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
    exchange_inside_op(at, ops, taint);
    follow_into_batch(at, ops, taint);
    explain_results(at, ops, differs, taint);
    if (differs && taint.of_model && taint.doubt == Doubt::none && !only_keeps_a_difference(ops)) {
        at.ledger.confirm(taint.sightings);
        at.model_differs = true;
    }
    if (!differs) {
        at.ledger.keep_quiet(taint.sightings);
    }
    write_results(at, ops, taint);
    return differs ? taint.inherited() : MarkedOp{OpMark::equal};
}

MarkedOp follow_skipped_op(Tracking& at, const OpPair& ops) {
    at.phase = ops.a->phase;
    at.current_detour.reset();
    Taint taint{.of_model = true, .was_skipped = true, .has_met_data = true};
    for (const Operand& input : ops.a->inputs) {
        if (input.buffer == BufferId::host) {
            continue;
        }
        const Taint& buffer = at.buffers[0][input.buffer];
        const Taint known = buffer.exchange ? taint_of(at, *buffer.exchange) : buffer;
        if (known.differs) {
            taint.add_difference(known.doubt);
            at.ledger.merge(taint.sightings, known.sightings);
        }
    }
    if (ops.a->scalars != ops.b->scalars) {
        explain_other_arguments(at, ops, taint);
    }
    for (const std::size_t run : {0, 1}) {
        for (const Operand& output : (run == 0 ? ops.a : ops.b)->outputs) {
            at.write(run, output, taint);
        }
    }
    return {OpMark::uncompared};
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
