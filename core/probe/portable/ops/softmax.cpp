// Softmax, and the losses that nearly every training ends in.

#include <ATen/WrapDimUtils.h>
#include <ATen/core/Reduction.h>

#include "core/probe/portable/evaluation.h"

namespace twinrun::probe::portable {
namespace {

enum class Softmax : std::uint8_t { plain, logarithm, zero_if_all_masked };

Results softmax_forward(Softmax kind, const Call& call) {
    const at::ScalarType type =
        call.flag("half_to_float")
            ? at::kFloat
            : call["dtype"].toOptional<at::ScalarType>().value_or(call.tensor(0).scalar_type());
    const at::ScalarType wide = wide_type(type);
    const at::Tensor x = type == wide ? call.tensor(0) : call.tensor(0).to(type);
    const std::int64_t dimension = at::maybe_wrap_dim(call["dim"].toInt(), x.dim());
    const at::Tensor result = x.new_empty(x.sizes(), type);
    if (x.numel() == 0) {
        return {result};
    }
    at::Tensor largest = x.amax(dimension, true);
    if (kind == Softmax::zero_if_all_masked) {
        largest = largest.masked_fill(largest.isneginf(), 0);
    }
    const Term shifted = Term(x) - Term(largest);
    if (kind == Softmax::logarithm) {
        const at::Tensor offset =
            computed(log(sum(exp(shifted), dimension, wide)), wide, at::kDouble);
        return {assign(result, shifted - offset)};
    }
    const at::Tensor powers =
        assign(type == wide ? result : x.new_empty(x.sizes(), wide), exp(shifted));
    // A sum is 1 or more, unless all of its terms are masked.
    const at::Tensor total = computed(at_least(sum(powers, dimension, wide), 1), wide);
    return {assign(result, Term(powers) / total)};
}

Results softmax_backward(Softmax kind, const Call& call) {
    const at::Tensor output = call.tensor(1);
    require(output.sizes() == call.tensor(0).sizes());
    const std::int64_t dimension = at::maybe_wrap_dim(call["dim"].toInt(), output.dim());
    const at::ScalarType wide = wide_type(output.scalar_type());
    const Term gradient = call.tensor(0);
    const Term y = output;
    return {assign(output.new_empty(output.sizes(), call["input_dtype"].toScalarType()),
                   kind == Softmax::logarithm
                       ? fma(-exp(y), sum(gradient, dimension, wide), gradient)
                       : y * (gradient - sum(gradient * y, dimension, wide)))};
}

/// The class that each sample or pixel belongs to. Both tensors keep the dimension of the classes.
struct Targets {
    explicit Targets(const Call& call)
        : scores(call.tensor("self")), dimension(scores.dim() == 1 ? 0 : 1) {
        require(scores.dim() > 0);
        const at::Tensor target = call.tensor("target");
        const at::Tensor by_class = call.tensor("weight");
        Sizes sizes = scores.sizes().vec();
        sizes.erase(sizes.begin() + dimension);
        require((target.sizes() == sizes || (sizes.empty() && target.numel() == 1)) &&
                (target.scalar_type() == at::kLong || target.scalar_type() == at::kByte) &&
                (!by_class.defined() || by_class.numel() == scores.size(dimension)));
        const at::Tensor given = target.to(at::kLong).reshape(sizes).unsqueeze(dimension);
        counts = given.ne(call["ignore_index"].toInt());
        classes = given.mul(counts);
        weights = by_class.defined() ? by_class.take(classes).mul_(counts) : counts;
    }

    at::Tensor scores;
    std::int64_t dimension;
    at::Tensor counts;  ///< False where the target is ignored.
    at::Tensor classes;
    at::Tensor weights;
};

Results negative_log_likelihood(const Call& call) {
    const Targets targets(call);
    const at::ScalarType type = targets.scores.scalar_type();
    const Term picked = targets.scores.gather(targets.dimension, targets.classes);
    const Term losses = where(targets.counts, -picked * targets.weights, 0);
    const std::int64_t reduction = call["reduction"].toInt();
    if (reduction == at::Reduction::None) {
        return {computed(losses, type).squeeze(targets.dimension).contiguous(),
                targets.scores.new_zeros({})};
    }
    const Results totals = sums({losses, targets.weights},
                                dimensions_between(0, targets.scores.dim()), wide_type(type));
    const Term loss = reduction == at::Reduction::Mean ? Term(totals[0]) / totals[1] : totals[0];
    return {computed(loss, type, at::kDouble).squeeze(), totals[1].squeeze().to(type)};
}

Results negative_log_likelihood_backward(const Call& call) {
    const Targets targets(call);
    const at::Tensor given = call.tensor(0);
    Term gradient = given.dim() > 0 && targets.scores.dim() > 1 ? given.unsqueeze(1) : given;
    if (call["reduction"].toInt() == at::Reduction::Mean) {
        gradient = gradient / call.tensor("total_weight");
    }
    const at::Tensor values = computed(where(targets.counts, -gradient * targets.weights, 0),
                                       targets.scores.scalar_type());
    return {targets.scores.new_zeros(targets.scores.sizes())
                .scatter_(targets.dimension, targets.classes, values)};
}

}  // namespace

OpTable softmax_ops() {
    return {{"_softmax", std::bind_front(softmax_forward, Softmax::plain)},
            {"_log_softmax", std::bind_front(softmax_forward, Softmax::logarithm)},
            {"_safe_softmax", std::bind_front(softmax_forward, Softmax::zero_if_all_masked)},
            {"_softmax_backward_data", std::bind_front(softmax_backward, Softmax::plain)},
            {"_log_softmax_backward_data", std::bind_front(softmax_backward, Softmax::logarithm)},
            {"nll_loss_forward", negative_log_likelihood},
            {"nll_loss2d_forward", negative_log_likelihood},
            {"nll_loss_backward", negative_log_likelihood_backward},
            {"nll_loss2d_backward", negative_log_likelihood_backward}};
}

}  // namespace twinrun::probe::portable
