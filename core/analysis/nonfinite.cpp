#include "core/analysis/nonfinite.h"

#include <cmath>

#include "core/analysis/events/event_values.h"
#include "core/analysis/origins/op_traits.h"
#include "core/base/words.h"

namespace twinrun {
namespace {

Finiteness finiteness_of(const LayerRecord& layer) {
    if (layer.summary.nan_count > 0 || std::isnan(layer.loss)) {
        return Finiteness::nan;
    }
    return layer.summary.infinity_count > 0 || std::isinf(layer.loss) ? Finiteness::infinity
                                                                      : Finiteness::finite;
}

/// Such an op computes nothing: it writes a number that the program gave it.
bool writes_a_constant(const std::string& op) {
    return contains_one_of(op,
                           {"fill", "full", "where", "scalar_tensor", "constant_pad", "scatter"});
}

Finding finding_at(const OpRecord& op, StepIndex step, Symptom symptom, Finiteness kind) {
    Finding finding{
        .step = step, .phase = op.phase, .rank = op.rank, .certainty = Certainty::observed};
    finding.place_at(op);
    finding.evidence.symptom = symptom;
    finding.evidence.finiteness = kind;
    return finding;
}

}  // namespace

NonFiniteTracker::MakerOf NonFiniteTracker::find(Rank rank, const Operand& operand,
                                                 Finiteness kind) const {
    if (const auto found = by_buffer_.find({rank, operand.buffer});
        found != by_buffer_.end() && found->second->kind == kind) {
        return found->second;
    }
    for (const auto& makers : by_hash_) {
        if (const auto found = makers.find(operand.hash); found != makers.end()) {
            return found->second;
        }
    }
    const auto carried = carried_.find({rank, operand.buffer});
    return carried != carried_.end() ? carried->second : nullptr;
}

/// Finds the op that made an input's NaN or infinity, and prefers one that did not do so on
/// purpose. An input that no op made has come from outside PyTorch.
NonFiniteTracker::MakerOf NonFiniteTracker::maker_among_inputs(const OpRecord& op, Finiteness kind,
                                                               StepIndex step) const {
    MakerOf best;
    for (std::size_t input = 0; input < op.inputs.size(); ++input) {
        if (op.finiteness[input] == kind && (!best || best->is_deliberate)) {
            const MakerOf known = find(op.rank, op.inputs[input], kind);
            best = known ? known
                         : std::make_shared<Maker>(Maker{
                               finding_at(op, step, Symptom::given_nonfinite, kind), kind, true});
        }
    }
    return best;
}

NonFiniteTracker::MakerOf NonFiniteTracker::maker_of_result(const OpRecord& op, std::size_t output,
                                                            StepIndex step) const {
    const Finiteness kind = op.finiteness[op.inputs.size() + output];
    if (MakerOf inherited = maker_among_inputs(op, kind, step)) {
        // A NaN is a placeholder only until a model computes with it.
        if (kind == Finiteness::nan && inherited->is_deliberate && !op.site.module.empty()) {
            return std::make_shared<Maker>(Maker{inherited->finding, kind});
        }
        return inherited;
    }
    const bool arrives = is_arrival(op.name.text()) || op.name.text() == pseudo_ops::unwritten;
    const bool is_constant = writes_a_constant(op.name.text());
    Maker maker{
        finding_at(op, step, arrives ? Symptom::given_nonfinite : Symptom::made_nonfinite, kind),
        kind, arrives || is_constant};
    Evidence& seen = maker.finding.evidence;
    seen.symptom = is_constant ? Symptom::wrote_nonfinite : seen.symptom;
    seen.a = op.outputs[output].layout->dtype;
    if (const MakerOf infinity = kind == Finiteness::nan
                                     ? maker_among_inputs(op, Finiteness::infinity, step)
                                     : nullptr) {
        const Finding& earlier = infinity->finding;
        maker.is_deliberate = false;
        seen.symptom = Symptom::nan_from_infinity;
        if (earlier.evidence.symptom != Symptom::given_nonfinite) {
            seen.call = earlier.op;
            seen.line = earlier.users_line();
            seen.a = earlier.evidence.a;
            seen.was_written = infinity->is_deliberate;
        }
    }
    return std::make_shared<Maker>(std::move(maker));
}

void NonFiniteTracker::follow_skipped(const OpRecord& op) {
    for (const Operand& input : op.inputs) {
        const auto* makers = carried_.contains({op.rank, input.buffer}) ? &carried_ : &by_buffer_;
        if (const auto found = makers->find({op.rank, input.buffer}); found != makers->end()) {
            const MakerOf maker = found->second;
            for (const Operand& output : op.outputs) {
                carried_.try_emplace({op.rank, output.buffer}, maker);
            }
        }
    }
}

void NonFiniteTracker::follow(const OpRecord& op, StepIndex step) {
    if (was_skipped(op)) {
        follow_skipped(op);
    }
    if (op.finiteness.size() != op.inputs.size() + op.outputs.size() || op.finiteness.empty()) {
        return;
    }
    if (hands_out_inputs(op.name.text())) {
        for (const Finiteness kind : {Finiteness::nan, Finiteness::infinity}) {
            const MakerOf maker = maker_among_inputs(op, kind, step);
            if (!read_out_ && maker && !maker->is_deliberate && op.site.module.empty()) {
                read_out_ = maker->finding;
            }
        }
        return;
    }
    for (std::size_t input = 0; input < op.inputs.size(); ++input) {
        // A mask is made once, and used in every step.
        if (MakerOf known = op.finiteness[input] == Finiteness::finite
                                ? nullptr
                                : find(op.rank, op.inputs[input], op.finiteness[input])) {
            by_hash_[0][op.inputs[input].hash] = std::move(known);
        }
    }
    // Every result's maker is found before any is stored, since an op may write to its own input.
    std::vector<std::pair<const Operand*, MakerOf>> made;
    for (std::size_t output = 0; output < op.outputs.size(); ++output) {
        if (op.finiteness[op.inputs.size() + output] != Finiteness::finite) {
            const bool is_like_the_last =
                !made.empty() &&
                made.back().second->kind == op.finiteness[op.inputs.size() + output];
            made.emplace_back(&op.outputs[output], is_like_the_last
                                                       ? made.back().second
                                                       : maker_of_result(op, output, step));
        }
    }
    for (const auto& [operand, maker] : made) {
        by_buffer_[{op.rank, operand->buffer}] = maker;
        by_hash_[0][operand->hash] = maker;
    }
}

std::optional<Finding> NonFiniteTracker::finding_in(const Step& step,
                                                    const LayerRecord& layer) const {
    const Finiteness kind = finiteness_of(layer);
    const Rank rank = layer.key.name->rank;
    const MakerOf maker = kind == Finiteness::finite ? nullptr : find(rank, layer.operand, kind);
    // A model may keep a mask among its weights, or return masked scores.
    const bool may_be_a_mask = kind == Finiteness::infinity && layer.key.role != Role::loss &&
                               (!maker || maker->is_deliberate);
    if (kind == Finiteness::finite || may_be_a_mask) {
        return std::nullopt;
    }
    if (maker) {
        return maker->finding;
    }
    // Without ops, the first layer that has such a value is as close as one gets.
    const LayerRecord& first = *std::ranges::find(step.layers, kind, finiteness_of);
    Finding finding{.step = step.index,
                    .phase = phase_of(first.key.role),
                    .module = first.key.name.text(),
                    .rank = rank,
                    .certainty = Certainty::observed,
                    .level = step.level};
    finding.evidence.symptom = Symptom::nonfinite_layer;
    finding.evidence.finiteness = kind;
    return finding;
}

std::optional<Finding> NonFiniteTracker::first_in(const Step& step, Role role) const {
    std::optional<Finding> found;
    for (const LayerRecord& layer : step.layers) {
        // Of the layers' outputs, only the last one leaves the model.
        if (layer.key.role == role && (!found || role == Role::output)) {
            found = finding_in(step, layer);
        }
    }
    found = role == Role::output && read_out_ ? read_out_ : found;
    if (found) {
        found->evidence.role = role;
    }
    return found;
}

void NonFiniteTracker::add(const Step& step) {
    if (first_ && !may_recover_) {
        return;
    }
    has_a_scaler_ |= std::ranges::any_of(step.events, [](const Event& event) {
        return event.kind == EventKind::scaler && loss_scale_of(&event) != 1;
    });
    by_buffer_.clear();
    carried_.clear();
    by_hash_[1] = std::exchange(by_hash_[0], {});
    read_out_.reset();
    for (const OpRecord& op : step.ops) {
        follow(op, step.index);
    }
    const auto in_loss = first_in(step, Role::loss);
    const auto in_weights = first_in(step, Role::parameter);
    const bool trains = std::ranges::any_of(
        step.layers, [](const LayerRecord& layer) { return layer.key.role == Role::loss; });
    // A scaler overflows on purpose now and then, and skips that step.
    const bool was_left_out = has_a_scaler_ && trains && !in_weights;
    if (was_left_out && !in_loss) {
        first_.reset();
    } else if (!first_) {
        first_ = in_loss ? in_loss : in_weights;
        // In training, the loss says whether the model's last output matters.
        first_ = first_ || (trains && !read_out_) ? first_ : first_in(step, Role::output);
    }
    may_recover_ = was_left_out && first_;
}

}  // namespace twinrun
