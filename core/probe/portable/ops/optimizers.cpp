// The fused optimizers. The plain ones are made of elementwise ops, and the foreach ones are loops
// over those.

#include "core/probe/portable/evaluation.h"

namespace twinrun::probe::portable {
namespace {

/// One step for one parameter.
class Update {
public:
    Update(const Call& its_call, std::size_t number)
        : call(its_call), number_(number), weight(state("self")), gradient(state("grads")) {
        if (const at::Tensor scale = call.tensor("grad_scale"); scale.defined()) {
            gradient = set("grads", gradient / scale.reshape({}));
        }
        if (call.flag("maximize")) {
            gradient = -gradient;
        }
    }

    [[nodiscard]] at::Tensor state(std::string_view list) const {
        const auto tensors = call[list].toListRef();
        require(number_ < tensors.size());
        return tensors[number_].toTensor();
    }

    /// Takes a value that is the same for all elements, and computes it once, in float64.
    [[nodiscard]] static Term once(const Term& value) { return computed(value, at::kDouble); }

    [[nodiscard]] Term rate() const {
        return call["lr"].isTensor() ? Term(call.tensor("lr").reshape({}))
                                     : Term(call.number("lr"));
    }

    [[nodiscard]] Term decayed_gradient() const {
        return call.flag("weight_decay") ? fma(weight, call.number("weight_decay"), gradient)
                                         : gradient;
    }

    /// Returns the value. A loss scaler that has found an infinity leaves the state as it was.
    Term set(std::string_view list, const Term& value) {
        const at::Tensor skips = call.tensor("found_inf");
        assignments_.push_back(
            {state(list), skips.defined() ? where(skips.reshape({}), state(list), value) : value});
        return value;
    }

    void apply() const { assign(assignments_, wide_type(state("self").scalar_type())); }

    const Call& call;

private:
    std::size_t number_;
    std::vector<Assignment> assignments_;

public:
    Term weight;
    Term gradient;
};

void adam_step(bool decouples_decay, Update& update) {
    const Call& call = update.call;
    const double beta1 = call.number("beta1");
    const double beta2 = call.number("beta2");
    const Term gradient = decouples_decay ? update.gradient : update.decayed_gradient();
    const Term old_mean = update.state("exp_avgs");
    const Term mean = update.set("exp_avgs", fma(gradient - old_mean, 1 - beta1, old_mean));
    Term power = update.set("exp_avg_sqs", fma(gradient * (1 - beta2), gradient,
                                               Term(update.state("exp_avg_sqs")) * beta2));
    if (call.flag("amsgrad")) {
        power = update.set("max_exp_avg_sqs", at_least(power, update.state("max_exp_avg_sqs")));
    }
    const Term step = update.state("state_steps");
    const Term deviation =
        sqrt(power) / Update::once(sqrt(1 - pow(beta2, step))) + call.number("eps");
    const Term weight =
        decouples_decay
            ? update.weight * Update::once(1 - update.rate() * call.number("weight_decay"))
            : update.weight;
    update.set("self",
               weight - Update::once(update.rate() / (1 - pow(beta1, step))) * mean / deviation);
}

void sgd_step(Update& update) {
    const Call& call = update.call;
    const double momentum = call.number("momentum");
    Term direction = update.decayed_gradient();
    if (momentum != 0) {
        const Term velocity =
            update.set("momentum_buffer_list",
                       call.flag("is_first_step")
                           ? direction
                           : fma(direction, 1 - call.number("dampening"),
                                 Term(update.state("momentum_buffer_list")) * momentum));
        direction = call.flag("nesterov") ? fma(velocity, momentum, direction) : velocity;
    }
    update.set("self", fma(direction, -update.rate(), update.weight));
}

void adagrad_step(Update& update) {
    const Term gradient = update.decayed_gradient();
    const Term squares =
        update.set("state_sums", fma(gradient, gradient, update.state("state_sums")));
    const Term steps = update.state("state_steps");
    const Term rate =
        Update::once(update.rate() / (1 + (steps - 1) * update.call.number("lr_decay")));
    update.set("self",
               update.weight - rate * gradient / (sqrt(squares) + update.call.number("eps")));
}

OpFunction for_each_parameter(std::function<void(Update&)> step) {
    return [step = std::move(step)](const Call& call) {
        for (std::size_t number = 0; number < call["self"].toListRef().size(); ++number) {
            Update update(call, number);
            step(update);
            update.apply();
        }
        return Results();
    };
}

}  // namespace

OpTable optimizer_ops() {
    return {{"_fused_adam_", for_each_parameter(std::bind_front(adam_step, false))},
            {"_fused_adamw_", for_each_parameter(std::bind_front(adam_step, true))},
            {"_fused_sgd_", for_each_parameter(sgd_step)},
            {"_fused_adagrad_", for_each_parameter(adagrad_step)}};
}

}  // namespace twinrun::probe::portable
