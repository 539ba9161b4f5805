#include "core/analysis/origins/origin_tracker.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/analysis/origins/op_traits.h"
#include "core/analysis/origins/origin_list.h"
#include "core/analysis/origins/surroundings.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

/// How many ops of run A and of run B have been followed.
using OpCounts = std::array<std::size_t, 2>;

template <class Record>
bool is_due(const RecordPair<Record>& layer, const OpCounts& done) {
    return (layer.a == nullptr || done[0] >= layer.a->ops_before) &&
           (layer.b == nullptr || done[1] >= layer.b->ops_before);
}

bool results_differ(const OpPair& ops) {
    for (std::size_t index = 0; index < ops.a->outputs.size(); ++index) {
        if (ops.a->outputs[index].hash != ops.b->outputs[index].hash &&
            !is_scratch_output(ops.a->name.text(), index)) {
            return true;
        }
    }
    return false;
}

}  // namespace

std::vector<MarkedOp> OriginTracker::add(const PairedStep& step,
                                         std::span<const LayerDistance> distances) {
    step_ = &step;
    distances_ = distances;
    leads_.begin_step(step);
    has_seen_the_end_ = step.a->is_tail;
    begin_step(*step.a, buffers_[0]);
    begin_step(*step.b, buffers_[1]);

    // Layers are checked where they stood among the ops: later ones may overwrite their buffers.
    OpCounts done{};
    // At level `state`, only a run's first step has found state, and its twin may be a later one.
    std::span state = std::span(step.found_state)
                          .first(step.a->level > Level::state ? step.found_state.size() : 0);
    std::span layers(step.layers);
    const auto check_due = [&](auto& records) {
        for (; !records.empty() && is_due(records.front(), done); records = records.subspan(1)) {
            check_layer(records.front());
        }
    };

    std::vector<MarkedOp> marks;
    for (const OpPair& ops : step.ops) {
        leads_.catch_up(done);
        check_due(state);
        check_due(layers);
        leads_.begin_op(ops);
        if (ops.a != nullptr && ops.b != nullptr) {
            marks.push_back(is_collective(ops.a->name.text()) ? follow_collective(ops)
                                                              : follow_twins(ops));
            done = {done[0] + 1, done[1] + 1};
        } else {
            const std::size_t run = ops.a != nullptr ? 0 : 1;
            if (marks.size() >= step.ops_before_resuming) {
                follow_extra_op(run == 0 ? *ops.a : *ops.b, run);
            }
            marks.push_back({run == 0 ? OpMark::only_a : OpMark::only_b});
            ++done[run];
        }
        leads_.end_op(ops);
    }
    done.fill(std::numeric_limits<std::size_t>::max());
    leads_.catch_up(done);
    check_due(state);
    check_due(layers);
    end_step();
    return marks;
}

void OriginTracker::end_step() {
    leads_.end_step();
    has_lost_the_trail_ |= model_differs_ && !has_ops();
    level_before_ = step_->a->level;
    current_detour_.reset();
    exchanges_.clear();
    exchanges_joined_.clear();
    step_ = nullptr;
}

void OriginTracker::begin_step(const Step& step, Buffers& buffers) const {
    // A number that differed in one step does not explain the next step's arguments, unless it came
    // from the model.
    if (!model_differs_) {
        buffers.erase(BufferId::host);
    }
    for_each_operand(step, [&](const Operand& operand) {
        if (operand.buffer_is_new) {
            buffers.erase(operand.buffer);
        }
    });
}

MarkedOp OriginTracker::follow_twins(const OpPair& ops) {
    if (is_read_out(ops.a->name.text())) {
        return follow_read_out(ops);
    }
    if (!has_ops()) {
        return follow_batch_without_ops(ops);
    }
    ++ops_compared_;
    const bool differs = results_differ(ops);
    if (ops.a->on_side_thread && !differs) {
        return {OpMark::equal};  // Its place in the list is not when it ran, so it clears no taint.
    }
    born_in_this_op_.reset();
    phase_ = ops.a->phase;
    current_detour_.reset();
    Taint taint = taint_of_inputs(ops);
    taint.of_model |= phase_ >= Phase::backward;  // A tensor may be trained outside any module.
    if (ops.a->name.text() == pseudo_ops::batch) {
        ledger_.revise(taint.suspects,
                       [this](Origin& origin) { leads_.follow_into_batch(origin); });
    }
    explain_results(ops, differs, taint);
    MarkedOp marked{OpMark::equal};
    if (differs) {
        // If the first suspect proves harmless, this result never reached the model.
        marked = {OpMark::inherited,
                  taint.suspects.empty() ? SuspectId::none : taint.suspects.front().id()};
        if (taint.of_model && !only_keeps_a_difference(ops) && !may_leave_cells_unwritten(*ops.a)) {
            ledger_.convict(taint.suspects);
            model_differs_ = true;
        }
    }
    if (write_results(ops, taint) && !differs) {
        marked.mark = OpMark::harmless;
    }
    return born_in_this_op_ ? MarkedOp{OpMark::origin, born_in_this_op_->id()} : marked;
}

bool OriginTracker::write_results(const OpPair& ops, const Taint& taint) {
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
            written.suspects = taint.suspects;
            if (written.differs && a.buffer == BufferId::host) {
                judge_read_out(taint, true);
                written = taint.is_seed ? Taint() : written;
            }
            any_differs = true;
        }
        write(buffers_[0][a.buffer], a, written);
        write(buffers_[1][b.buffer], b, written);
    }
    return any_differs;
}

MarkedOp OriginTracker::follow_batch_without_ops(const OpPair& ops) {
    if (!results_differ(ops)) {
        return {OpMark::equal};
    }
    born_in_this_op_.reset();
    if (!model_differs_) {
        const Taint taint = taint_of_inputs(ops);
        ledger_.revise(taint.suspects,
                       [this](Origin& origin) { leads_.follow_into_batch(origin); });
        ledger_.convict(taint.suspects);
        model_differs_ = true;
    }
    return born_in_this_op_ ? MarkedOp{OpMark::origin, born_in_this_op_->id()}
                            : MarkedOp{OpMark::inherited};
}

MarkedOp OriginTracker::follow_read_out(const OpPair& ops) {
    const auto shape = [](const Operand& input) { return input.layout->shape; };
    if (!std::ranges::equal(ops.a->inputs, ops.b->inputs, {}, shape, shape)) {
        return {OpMark::equal};  // The runs read out different things, which are no twins.
    }
    if (!has_ops() && model_differs_) {
        return {call_of(*ops.a) == call_of(*ops.b) ? OpMark::equal : OpMark::inherited};
    }
    born_in_this_op_.reset();
    const Taint taint = taint_of_inputs(ops);
    if (!taint.differs) {
        return {OpMark::equal};
    }
    judge_read_out(taint, ops.a->name.text() != pseudo_ops::read_out_by_saving &&
                              ops.a->inputs.front().layout->is_one_number());
    if (born_in_this_op_) {
        return {OpMark::origin, born_in_this_op_->id()};
    }
    return {OpMark::inherited,
            taint.suspects.empty() ? SuspectId::none : taint.suspects.front().id()};
}

void OriginTracker::judge_read_out(const Taint& taint, bool is_one_number) {
    ledger_.note_read_out(taint.suspects);
    // One number that is made of outside values alone is a measurement, such as the mean time of a
    // step. And once the model differs, its values may have come back by way of Python.
    if (!model_differs_ && (!is_one_number || taint.has_met_data || taint.of_model)) {
        ledger_.convict(taint.suspects);
    }
}

MarkedOp OriginTracker::follow_collective(const OpPair& ops) {
    ++ops_compared_;
    const std::size_t round = exchanges_joined_[ops.a->rank]++;
    if (round == exchanges_.size()) {
        exchanges_.push_back(std::make_shared<Exchange>(Exchange{*ops.a}));
    }
    Taint& given = exchanges_[round]->inputs;
    MarkedOp marked{OpMark::equal};
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        // Without a taint it is no origin here: a receiver's buffer holds anything beforehand.
        const Taint& buffer = buffers_[0][ops.a->inputs[index].buffer];
        if (ops.a->inputs[index].hash != ops.b->inputs[index].hash && buffer.differs) {
            given.differs = true;
            given.has_met_data |= buffer.has_met_data;
            ledger_.merge(given.suspects, buffer.suspects);
            marked = {OpMark::inherited,
                      buffer.suspects.empty() ? SuspectId::none : buffer.suspects.front().id()};
        }
    }
    for (const std::size_t run : {0, 1}) {
        for (const Operand& output : (run == 0 ? ops.a : ops.b)->outputs) {
            buffers_[run][output.buffer].exchange = exchanges_[round];
        }
    }
    return marked;
}

Suspect OriginTracker::suspect(Origin origin, const OpPair& ops, Family family) {
    origin.level = std::min(origin.level, step_->a->level);
    const bool is_a_guess = origin.level < Level::ops && origin.op != pseudo_ops::batch;
    if (is_a_guess) {
        origin.cause = Cause::unknown;
        origin.evidence = {.symptom = Symptom::unrecorded_ops, .role = origin.evidence.role};
    }
    const auto complete = [&](Origin& found) {
        if (is_a_guess) {
            return;
        }
        look_around(found, ops, *step_, distances_);
        leads_.follow(found, ops);
    };
    return ledger_.suspect(std::move(origin), step_->a->index, complete, family);
}

Suspect OriginTracker::suspect_this_op(Origin origin, const OpPair& ops, Family family) {
    return born_in_this_op_.emplace(suspect(std::move(origin), ops, family));
}

/// Where the other run has workers, these ops ran there too, and were only not seen.
void OriginTracker::forget_loaders_ops(Taint& buffer) const {
    const auto erased = std::erase_if(buffer.suspects, [this](const Suspect& each) {
        return ledger_.origin_of(each).evidence.only_in.has_value();
    });
    buffer.differs &= erased == 0 || !buffer.suspects.empty();
}

Taint OriginTracker::taint_of_inputs(const OpPair& ops) {
    Taint taint;
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        const Operand& a = ops.a->inputs[index];
        const Operand& b = ops.b->inputs[index];
        // An absent tensor lives nowhere, and must not pick up or leave a taint.
        Taint nowhere;
        Taint& in_a = a.buffer == BufferId::host ? nowhere : buffers_[0][a.buffer];
        Taint& in_b = b.buffer == BufferId::host ? nowhere : buffers_[1][b.buffer];
        in_a.of_model = in_b.of_model = in_a.of_model || in_b.of_model;
        taint.of_model |= in_a.of_model;
        if (a.hash == b.hash && a.fills_buffer && b.fills_buffer) {
            in_a = in_b = {.of_model = in_a.of_model};  // The whole buffer is equal again.
        }
        if (a.hash == b.hash || in_a.scratch) {
            taint.has_met_data |= a.hash != Hash::absent && !a.layout->is_one_number();
            continue;
        }
        if (ops.a->name.text() == pseudo_ops::batch && leads_.one_run_has_workers(ops.a->rank)) {
            forget_loaders_ops(in_a);
            forget_loaders_ops(in_b);
        }
        if (in_a.exchange || (!in_a.differs && !in_b.differs)) {
            ledger_.merge(in_a.suspects, explain_input(ops, a, in_a));
            in_a.differs = in_b.differs = true;
        }
        taint.differs = true;
        taint.is_seed |= in_a.is_seed;
        taint.has_met_data |= in_a.has_met_data || in_b.has_met_data ||
                              (in_a.exchange && in_a.exchange->inputs.has_met_data);
        ledger_.merge(taint.suspects, in_a.suspects);
        ledger_.merge(taint.suspects, in_b.suspects);
        ledger_.merge(in_b.suspects, in_a.suspects);
    }
    return taint;
}

Suspects OriginTracker::explain_input(const OpPair& ops, const Operand& input,
                                      const Taint& buffer) {
    if (buffer.exchange) {
        return explain_exchange(*buffer.exchange);
    }
    if (model_differs_ && may_come_from_the_model(*ops.a, input)) {
        return {};
    }
    if (Suspects seeds = generators_.suspects_of_last_seed(ops.a->rank);
        ops.a->name.text() == pseudo_ops::batch && !seeds.empty() &&
        leads_.workers_drew_apart(ops.a->rank)) {
        return seeds;
    }
    return {suspect_this_op(
        outside_input_origin(ops, input, buffer.of_model, setups_, *step_->a, *step_->b), ops)};
}

Suspects OriginTracker::explain_exchange(const Exchange& exchange) {
    if (exchange.inputs.differs || model_differs_) {
        return exchange.inputs.suspects;
    }
    return {suspect(collective_origin(exchange.op, setups_), {})};
}

void OriginTracker::explain_results(const OpPair& ops, bool differs, Taint& taint) {
    const bool drew = ops.a->generator != Hash::absent && ops.b->generator != Hash::absent;
    const bool drew_apart = drew && ops.a->generator != ops.b->generator;
    if (differs && drew_apart) {
        explain_draws(ops, taint);
    } else if (differs) {
        explain_different_results(ops, taint);
    }
    // From different states, results are equal only by chance. The next draw will tell.
    if (drew && !drew_apart) {
        generators_.add_equal_states(ops, differs ? std::optional(taint.suspects) : std::nullopt);
    }
    if (drew && draws_a_seed(*ops.a)) {
        generators_.add_seed(*ops.a, differs ? taint.suspects : Suspects());
    }
}

void OriginTracker::explain_draws(const OpPair& ops, Taint& taint) {
    const auto [reasons, family] = generators_.parting_at(ops);
    Suspects suspects = reasons.value_or(Suspects());
    if (!reasons && !ledger_.has_convicted(family)) {
        suspects = {suspect_this_op(
            origin_at(*ops.a, Cause::random_state, {Symptom::generator_state}), ops, family)};
    }
    if (!setups_.have_read_outs) {
        ledger_.convict(suspects);
    }
    ledger_.merge(taint.suspects, suspects);
    taint.has_met_data = !draws_a_seed(*ops.a);  // Whatever else is drawn is no measurement.
}

void OriginTracker::explain_different_results(const OpPair& ops, Taint& taint) {
    if (have_other_arguments(ops)) {
        const Taint& host_a = buffers_[0][BufferId::host];
        const Taint& host_b = buffers_[1][BufferId::host];
        if (host_a.differs || host_b.differs) {
            ledger_.merge(taint.suspects, host_a.suspects);
            ledger_.merge(taint.suspects, host_b.suspects);
        } else if (!taint.differs) {
            taint.suspects.push_back(
                suspect_this_op(argument_origin(*ops.a, *step_->a, *step_->b), ops));
        }
    } else if (!taint.differs && may_leave_cells_unwritten(*ops.a)) {
        // The next op to read the result shows whether the cells that differ are ones that count.
        taint.suspects.push_back(suspect_this_op(kernel_origin(ops, setups_), ops));
    } else if (!taint.differs) {
        ledger_.convict({suspect_this_op(kernel_origin(ops, setups_), ops)});
    }
}

void OriginTracker::follow_extra_op(const OpRecord& op, std::size_t run) {
    if (op.on_side_thread || op.name.text() == pseudo_ops::unwritten) {
        return;  // Timing decides whether a step has these.
    }
    if (is_read_out(op.name.text())) {
        return;  // It computes nothing.
    }
    const auto suspect_it = [&](Cause cause, Symptom symptom) {
        return suspect(origin_at(op, cause, {symptom, side_of(run)}),
                       run == 0 ? OpPair{&op, nullptr} : OpPair{nullptr, &op});
    };
    Taint taint{.differs = true, .has_met_data = true};
    if (step_->moved_ops.contains(&op)) {
        taint = {};
    } else if (op.generator != Hash::absent && generators_.is_in_step(op, run)) {
        taint.suspects = {suspect_it(Cause::random_state, Symptom::extra_draw)};
        generators_.add_extra_draw(op, run, taint.suspects.front());
    } else {
        if (!current_detour_) {
            current_detour_ = suspect_it(Cause::control_flow, Symptom::extra_op);
        }
        taint.suspects = {*current_detour_};
    }
    for (const Operand& input : op.inputs) {
        if (input.buffer != BufferId::host) {
            const Taint& buffer = buffers_[run][input.buffer];
            taint.of_model |= buffer.of_model;
            ledger_.merge(taint.suspects, buffer.suspects);
        }
    }
    for (const Operand& output : op.outputs) {
        write(buffers_[run][output.buffer], output, taint);
    }
}

void OriginTracker::write(Taint& buffer, const Operand& output, const Taint& taint) {
    if (output.hash == Hash::absent) {
        return;
    }
    if (output.fills_buffer) {
        ledger_.note_overwritten(taint.differs ? Suspects() : buffer.suspects);
        buffer = {.of_model = buffer.of_model};
    }
    buffer.of_model |= taint.of_model;
    buffer.differs |= taint.differs;
    buffer.scratch |= taint.scratch;
    buffer.is_seed |= taint.is_seed;
    buffer.has_met_data |= taint.has_met_data;
    ledger_.merge(buffer.suspects, taint.suspects);
}

template <class Record>
void OriginTracker::check_layer(const RecordPair<Record>& layer) {
    const Role role = layer.key().role;
    has_layers_ |= !is_state(role) || !has_seen_the_end_;  // At the end, idle modules are read too.
    // Recordings of format 1 have no state at their end.
    const bool must_have_a_twin =
        role == Role::gradient || (role == Role::optimizer_state && !has_seen_the_end_);
    if (!layer.in_both() && !must_have_a_twin) {
        // A validation pass in one run does this. If it matters, a layer of both runs shows it.
        has_unpaired_layers_ = true;
        return;
    }
    const bool differs = !layer.in_both() || layer.a->operand.hash != layer.b->operand.hash;
    std::vector<Taint*> buffers;
    for (const std::size_t run : {0, 1}) {
        if (const Record* record = run == 0 ? layer.a : layer.b) {
            buffers.push_back(&buffers_[run][record->operand.buffer]);
        }
    }
    // What a step finds was made by the one before, and level `state` does not read all of that.
    const bool is_left_over = std::same_as<Record, FoundState> && level_before_ == Level::state;
    if (!has_ops() || (is_left_over && differs && !model_differs_)) {
        if (differs) {
            blame_unrecorded_ops(layer.key(), is_left_over);
        }
        return;
    }
    if (differs && buffers.front()->exchange) {
        ledger_.convict(explain_exchange(*buffers.front()->exchange));
    } else if (differs && std::ranges::none_of(buffers, &Taint::differs) &&
               ((is_state(role) && !has_lost_the_trail_) || !model_differs_)) {
        ledger_.merge(
            buffers.front()->suspects,
            {suspect(unexplained_layer_origin(layer.key(), phase_, layer.in_both()), {})});
    }
    model_differs_ |= differs;
    for (Taint* buffer : buffers) {
        buffer->of_model = true;
        if (differs) {
            convict_writers(*buffer, layer.key());
        }
    }
}

void OriginTracker::blame_unrecorded_ops(const LayerKey& layer, bool were_in_the_step_before) {
    if (!model_differs_) {
        Origin origin = unexplained_layer_origin(layer, phase_of(layer.role), true);
        origin.level = were_in_the_step_before ? Level::state : Level::ops;
        has_lost_the_trail_ = true;
        ledger_.convict({suspect(origin, {})});
        model_differs_ = true;
    }
}

void OriginTracker::convict_writers(Taint& buffer, const LayerKey& layer) {
    buffer.differs = true;
    if (is_state(layer.role)) {
        ledger_.revise(buffer.suspects,
                       [&](Origin& origin) { leads_.follow_into_state(origin, layer); });
    }
    ledger_.convict(buffer.suspects);
}

std::vector<SuspectId> OriginTracker::harmless() const {
    return has_layers_ ? ledger_.harmless_ids() : std::vector<SuspectId>();
}

void OriginTracker::add_to(Report& report, RecordingReport& details, bool is_over) const {
    OriginLedger ledger = ledger_;
    if (!has_layers_) {
        ledger.convict_everything();  // With no model to reach, every op's result counts.
    }
    if (is_over && !has_seen_the_end_ && ledger.convicted().empty()) {
        ledger.convict_surviving_draws();
    }
    report.origins = ledger.convicted();
    if (!report.origins.empty()) {
        tidy_origins(report.origins);
        leads_.add_lost_state(report.origins.front());
    }
    details.harmless = ledger.harmless();
    details.ops_compared = ops_compared_;
    if (has_unpaired_layers_) {
        report.caveats.push_back({Limit::unpaired_layers});
    }
    if (model_differs_) {
        report.verdict = Verdict::diverged;
    } else if (report.origins.empty()) {
        for (const Origin& origin : ledger.read_out()) {
            report.caveats.push_back({.limit = Limit::lone_number, .subject = origin.source});
        }
        if (!has_seen_the_end_ && !details.harmless.empty()) {
            report.caveats.push_back({Limit::unfinished_differences});
        }
    }
}

}  // namespace twinrun
