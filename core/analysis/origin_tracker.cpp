#include "core/analysis/origin_tracker.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/analysis/causes.h"
#include "core/analysis/op_traits.h"

namespace twinrun {
namespace {

/// In run A and in run B.
using OpCounts = std::array<std::size_t, 2>;

bool has_reached(const OpCounts& done, const OpCounts& place) {
    return done[0] >= place[0] && done[1] >= place[1];
}

OpCounts ops_before(const LayerPair& layer) {
    return {layer.a != nullptr ? layer.a->ops_before : 0,
            layer.b != nullptr ? layer.b->ops_before : 0};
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

OriginTracker::OriginTracker(std::vector<SettingDifference> settings)
    : settings_(std::move(settings)) {}

std::vector<MarkedOp> OriginTracker::add(const Step& a, const Step& b,
                                         std::span<const LayerPair> layers) {
    step_ = a.index;
    begin_step(a, buffers_[0]);
    begin_step(b, buffers_[1]);

    // Layers are checked where they stood among the ops: later ones may overwrite their buffers.
    OpCounts done{};
    auto state = pair_by_key(a.found_state, b.found_state);
    const auto check_due_layers = [&] {
        if (has_reached(done, {a.ops_before_found_state, b.ops_before_found_state})) {
            for (const auto& found : std::exchange(state, {})) {
                check_layer(found);
            }
        }
        for (; !layers.empty() && has_reached(done, ops_before(layers.front()));
             layers = layers.subspan(1)) {
            check_layer(layers.front());
        }
    };

    std::vector<MarkedOp> marks;
    for (const OpPair& ops : align(a.ops, b.ops)) {
        check_due_layers();
        if (ops.a != nullptr && ops.b != nullptr) {
            marks.push_back(follow_twins(ops));
            done = {done[0] + 1, done[1] + 1};
        } else {
            const std::size_t run = ops.a != nullptr ? 0 : 1;
            follow_extra_op(run == 0 ? *ops.a : *ops.b, run);
            marks.push_back({run == 0 ? OpMark::only_a : OpMark::only_b});
            ++done[run];
        }
    }
    done.fill(std::numeric_limits<std::size_t>::max());
    check_due_layers();
    current_detour_.reset();
    return marks;
}

void OriginTracker::begin_step(const Step& step, Buffers& buffers) {
    for_each_operand(step, [&](const Operand& operand) {
        if (operand.buffer_is_new) {
            buffers.erase(operand.buffer);
        }
        if (operand.hash == Hash::unread) {
            not_observed_.insert("The values of " + operand.layout.text() +
                                 " tensors were not read.");
        }
    });
    for (const OpRecord& op : step.ops) {
        if (op.kernel.delegation == Delegation::pytorch_has_none) {
            not_observed_.insert("PyTorch has no deterministic kernel for " + op.name.text() +
                                 ", which ran unchanged.");
        }
    }
}

MarkedOp OriginTracker::follow_twins(const OpPair& ops) {
    born_in_this_op_.reset();
    ++ops_compared_;
    phase_ = ops.a->phase;
    current_detour_.reset();
    if (ops.a->generator != Hash::absent && ops.a->generator == ops.b->generator) {
        generators_differ_ = false;
    }
    Taint taint = taint_of_inputs(ops);
    MarkedOp marked{OpMark::equal};
    if (results_differ(ops)) {
        explain_different_results(ops, taint);
        // If the first suspect proves harmless, this result never reached the model.
        marked = {OpMark::inherited,
                  taint.suspects.empty() ? SuspectId::none : taint.suspects.front().id()};
        if (taint.of_model) {
            ledger_.convict(taint.suspects);
        }
    }
    for (std::size_t index = 0; index < ops.a->outputs.size(); ++index) {
        const Operand& a = ops.a->outputs[index];
        const Operand& b = ops.b->outputs[index];
        Taint written{.of_model = taint.of_model};
        if (a.hash != b.hash) {
            written.scratch = is_scratch_output(ops.a->name.text(), index);
            written.differs = !written.scratch;
            written.suspects = taint.suspects;
            marked.mark = marked.mark == OpMark::equal ? OpMark::harmless : marked.mark;
        }
        write(buffers_[0][a.buffer], a, written);
        write(buffers_[1][b.buffer], b, written);
    }
    return born_in_this_op_ ? MarkedOp{OpMark::origin, born_in_this_op_->id()} : marked;
}

Suspect OriginTracker::suspect_this_op(Origin origin) {
    return born_in_this_op_.emplace(ledger_.suspect(std::move(origin), step_));
}

OriginTracker::Taint OriginTracker::taint_of_inputs(const OpPair& ops) {
    Taint taint;
    for (std::size_t index = 0; index < ops.a->inputs.size(); ++index) {
        const Operand& a = ops.a->inputs[index];
        const Operand& b = ops.b->inputs[index];
        // An absent tensor lives nowhere, and must not pick up or leave a taint.
        Taint nowhere;
        Taint& in_a = a.hash == Hash::absent ? nowhere : buffers_[0][a.buffer];
        Taint& in_b = b.hash == Hash::absent ? nowhere : buffers_[1][b.buffer];
        const bool of_model = in_a.of_model || in_b.of_model;
        taint.of_model |= of_model;
        if (a.hash == b.hash || in_a.scratch) {
            continue;
        }
        if (!in_a.differs && !in_b.differs) {
            in_a.differs = in_b.differs = true;
            in_a.suspects =
                in_b.suspects = {suspect_this_op(outside_input_origin(*ops.a, of_model))};
        }
        taint.differs = true;
        ledger_.merge(taint.suspects, in_a.suspects);
        ledger_.merge(taint.suspects, in_b.suspects);
    }
    return taint;
}

void OriginTracker::explain_different_results(const OpPair& ops, Taint& taint) {
    if (ops.a->generator != ops.b->generator) {
        // Every later draw differs because this one did.
        if (!std::exchange(generators_differ_, true)) {
            ledger_.convict({suspect_this_op(random_origin(*ops.a))});
        }
    } else if (ops.a->scalars != ops.b->scalars) {
        const Taint& host_a = buffers_[0][BufferId::host];
        const Taint& host_b = buffers_[1][BufferId::host];
        if (host_a.differs || host_b.differs) {
            ledger_.merge(taint.suspects, host_a.suspects);
            ledger_.merge(taint.suspects, host_b.suspects);
        } else if (!taint.differs) {
            taint.suspects.push_back(suspect_this_op(argument_origin(*ops.a)));
        }
    } else if (!taint.differs) {
        ledger_.convict({suspect_this_op(kernel_origin(ops, settings_))});
    }
}

void OriginTracker::follow_extra_op(const OpRecord& op, std::size_t run) {
    if (!current_detour_) {
        current_detour_ = ledger_.suspect(extra_op_origin(op, run == 0 ? 'A' : 'B'), step_);
    }
    Taint taint{.differs = true, .suspects = {*current_detour_}};
    for (const Operand& input : op.inputs) {
        if (input.hash != Hash::absent) {
            const Taint& buffer = buffers_[run][input.buffer];
            taint.of_model |= buffer.of_model;
            ledger_.merge(taint.suspects, buffer.suspects);
        }
    }
    for (const Operand& output : op.outputs) {
        write(buffers_[run][output.buffer], output, taint);
    }
}

void OriginTracker::write(Taint& buffer, const Operand& output, const Taint& taint) const {
    if (output.hash == Hash::absent) {
        return;
    }
    if (output.fills_buffer) {
        buffer = {.of_model = buffer.of_model};
    }
    buffer.of_model |= taint.of_model;
    buffer.differs |= taint.differs;
    buffer.scratch |= taint.scratch;
    ledger_.merge(buffer.suspects, taint.suspects);
}

template <class Record>
void OriginTracker::check_layer(const RecordPair<Record>& layer) {
    has_layers_ = true;
    const Role role = layer.key().role;
    if (!layer.in_both() &&
        (role == Role::loss || role == Role::output || role == Role::output_gradient)) {
        // As from a validation pass. If it matters, it shows in what both runs have.
        not_observed_.emplace("Layers that only one run calls in a step have no twin.");
        return;
    }
    const bool differs = !layer.in_both() || layer.a->operand.hash != layer.b->operand.hash;
    std::vector<Taint*> buffers;
    for (const std::size_t run : {0, 1}) {
        if (const Record* record = run == 0 ? layer.a : layer.b) {
            buffers.push_back(&buffers_[run][record->operand.buffer]);
        }
    }
    const bool explained = std::ranges::any_of(buffers, &Taint::differs);
    if (differs && !explained) {
        const Origin origin = unexplained_layer_origin(layer.key(), phase_, layer.in_both());
        ledger_.convict({ledger_.suspect(origin, step_)});
    }
    for (Taint* buffer : buffers) {
        buffer->of_model = true;
        if (differs) {
            buffer->differs = true;
            ledger_.convict(buffer->suspects);
        }
    }
}

std::vector<SuspectId> OriginTracker::harmless() const {
    return has_layers_ ? ledger_.harmless_ids() : std::vector<SuspectId>();
}

void OriginTracker::describe(Report& report) const {
    OriginLedger ledger = ledger_;
    if (!has_layers_) {
        ledger.convict_everything();  // With no model to reach, every op's result counts.
    }
    report.origins = ledger.convicted();
    report.harmless = ledger.harmless();
    report.ops_compared = ops_compared_;
    report.not_observed.insert(report.not_observed.end(), not_observed_.begin(),
                               not_observed_.end());
}

}  // namespace twinrun
