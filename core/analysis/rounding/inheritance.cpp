#include "core/analysis/rounding/inheritance.h"

#include "core/analysis/rounding/magnitudes.h"

namespace twinrun {

Inherited Inherited::from(double distance, double of_controls) {
    // Up to twice the distance of the controls counts as no excess.
    const double multiple = share(distance, std::max(of_controls, 1e-17));
    return multiple > 2 ? Inherited{multiple, distance} : Inherited();
}

void Inherited::merge(const Inherited& other) {
    multiple = std::max(multiple, other.multiple);
    distance = std::max(distance, other.distance);
}

void Inheritance::begin_step(const RunStep& a) {
    run_ = &a;
    of_ops_.clear();
    of_layers_.clear();
    of_earlier_outputs_ = std::exchange(of_outputs_, {});
}

Inherited Inheritance::of(const TensorPair& pair) {
    Inherited of_outside = of_earlier_outputs_;
    of_outside.merge(of_outputs_);
    const auto pass_next_op = [&] {
        const Dataflow::Inputs& inputs = run_->flow.inputs[of_ops_.size()];
        Inherited inherited =
            std::ranges::any_of(inputs.from_outside, has_fractions) ? of_outside : Inherited();
        for (const OpOutput source : inputs.sources) {
            const auto judged = of_layers_.find(source);
            inherited.merge(judged != of_layers_.end() ? judged->second : of_ops_[source.op]);
        }
        for (const LayerKey& state : inputs.state) {
            inherited.merge(of_state_[family_of(state)]);
        }
        of_ops_.push_back(inherited);
    };
    Inherited inherited = pair.pieces[0].empty() ? of_outside : Inherited();
    for (const Piece* piece : pair.pieces[0]) {
        while (piece->writer && of_ops_.size() <= piece->writer->op) {
            pass_next_op();
        }
        inherited.merge(piece->writer ? of_ops_[piece->writer->op] : of_outside);
    }
    if (is_state(pair.key().role)) {
        inherited.merge(of_outside);
    }
    return inherited;
}

void Inheritance::set(const TensorPair& pair, const Inherited& inherited) {
    for (const Piece* piece : pair.pieces[0]) {
        if (is_state(pair.key().role)) {
            of_state_[family_of(piece->record->key)] = inherited;
        } else if (piece->writer) {
            of_layers_[*piece->writer].merge(inherited);
        }
    }
    if (pair.key().role == Role::output && pair.epsilon > 0) {
        of_outputs_.merge(inherited);
    }
}

double Inheritance::largest_distance() const {
    return std::max(of_earlier_outputs_.distance, of_outputs_.distance);
}

}  // namespace twinrun
