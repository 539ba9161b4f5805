// Batch, layer and group norm. They differ only in which dimensions share a mean and a weight.

#include <ATen/ops/empty_like.h>

#include "core/probe/portable/moments.h"

namespace twinrun::probe::portable {
namespace {

/// The input, seen so that a norm's statistics and weights broadcast against it.
struct NormLayout {
    at::Tensor x;
    Sizes averaged;          ///< The dimensions that share a mean.
    Sizes weight_sizes;      ///< One for each dimension of x.
    Sizes statistics_sizes;  ///< As the op returns them.

    [[nodiscard]] at::ScalarType wide() const { return wide_type(x.scalar_type()); }

    /// Takes a weight, a bias or a running statistic.
    [[nodiscard]] Term by_channel(const at::Tensor& tensor, double otherwise) const {
        return tensor.defined() ? Term(tensor.reshape(weight_sizes)) : Term(otherwise);
    }

    [[nodiscard]] Term by_mean(const at::Tensor& statistic) const {
        Sizes sizes = x.sizes().vec();
        for (const std::int64_t dimension : averaged) {
            sizes[dimension] = 1;
        }
        return statistic.reshape(sizes);
    }

    [[nodiscard]] Sizes sharing_a_weight() const {
        Sizes dimensions = dimensions_between(0, x.dim());
        std::erase_if(dimensions, [&](std::int64_t at) { return weight_sizes[at] != 1; });
        return dimensions;
    }

    /// Without a weight, the result is flat and has the input's type.
    [[nodiscard]] at::Tensor like_weight(const at::Tensor& values, const at::Tensor& weight) const {
        return (weight.defined() ? values.reshape(weight.sizes()) : values.flatten())
            .to((weight.defined() ? weight : x).scalar_type(), false, /*copy=*/true);
    }

    [[nodiscard]] at::Tensor like_input(const Term& value) const {
        return assign(at::empty_like(x, x.suggest_memory_format()), value);
    }
};

NormLayout batch_layout(const Call& call) {
    const at::Tensor x = call.tensor("input");
    require(x.dim() >= 2);
    NormLayout layout{x, dimensions_between(0, x.dim()), Sizes(x.dim(), 1), {x.size(1)}};
    std::erase(layout.averaged, 1);
    layout.weight_sizes[1] = x.size(1);
    return layout;
}

NormLayout layer_layout(const Call& call) {
    const at::Tensor x = call.tensor("input");
    const Sizes shape = call["normalized_shape"].toIntVector();
    const std::int64_t first = x.dim() - std::ssize(shape);
    require(!shape.empty() && first >= 0 && x.sizes().slice(first) == shape);
    const std::int64_t length = c10::multiply_integers(shape);
    NormLayout layout{x.reshape({c10::multiply_integers(x.sizes().slice(0, first)), length}),
                      {1},
                      {1, length},
                      x.sizes().slice(0, first).vec()};
    layout.statistics_sizes.resize(x.dim(), 1);
    return layout;
}

NormLayout group_layout(const Call& call) {
    const std::int64_t batch = call["N"].toInt();
    const std::int64_t groups = call["group"].toInt();
    require(groups > 0);
    const std::int64_t channels = call["C"].toInt() / groups;
    return {call.tensor("input").reshape({batch, groups, channels, call["HxW"].toInt()}),
            {2, 3},
            {1, groups, channels, 1},
            {batch, groups}};
}

/// Gives a result the shape and, apart from a layer norm's, the memory format of the call's input.
at::Tensor shaped_as_input(const Call& call, const at::Tensor& result) {
    const at::Tensor input = call.tensor("input");
    return result.reshape(input.sizes())
        .contiguous(call["normalized_shape"].isNone() ? input.suggest_memory_format()
                                                      : at::MemoryFormat::Contiguous);
}

at::Tensor inverse_deviation(const Call& call, const Term& variance, at::ScalarType wide) {
    return computed(1 / sqrt(variance + call.number("eps")), wide, at::kDouble);
}

void update_running_statistics(const Call& call, const Moments& moments) {
    const double momentum = call.number("momentum");
    const auto update = [&](const at::Tensor& running, const at::Tensor& of_batch, double divisor) {
        if (running.defined()) {
            const Term latest = Term(of_batch.flatten()) / divisor;
            assign({{running, latest * momentum + Term(running) * (1 - momentum)}}, at::kDouble);
        }
    };
    update(call.tensor("running_mean"), moments.mean, 1);
    update(call.tensor("running_var"), moments.squares, moments.count - 1);
}

Results normalize(NormLayout (*layout_of)(const Call&), const Call& call) {
    const NormLayout layout = layout_of(call);
    const auto output = [&](const Term& mean, const Term& inverse) {
        return shaped_as_input(call,
                               layout.like_input(fma((Term(layout.x) - mean) * inverse,
                                                     layout.by_channel(call.tensor("weight"), 1),
                                                     layout.by_channel(call.tensor("bias"), 0))));
    };
    if (call.number("training", 1) == 0) {
        require(call.tensor("running_mean").defined() && call.tensor("running_var").defined());
        const at::Tensor none = layout.x.new_empty({0}, layout.wide());
        const Term variance = layout.by_channel(call.tensor("running_var"), 1);
        return {output(layout.by_channel(call.tensor("running_mean"), 0),
                       inverse_deviation(call, variance, layout.wide())),
                none, none.clone()};
    }
    const Moments moments(layout.x, layout.averaged, layout.wide());
    const at::Tensor inverse =
        inverse_deviation(call, Term(moments.squares) / moments.count, layout.wide());
    Results results{output(moments.mean, inverse), moments.mean.reshape(layout.statistics_sizes),
                    inverse.reshape(layout.statistics_sizes)};
    update_running_statistics(call, moments);
    return results;
}

Results normalize_backward(NormLayout (*layout_of)(const Call&), const Call& call) {
    const NormLayout layout = layout_of(call);
    const at::Tensor weight = call.tensor("weight");
    const at::Tensor bias = call.tensor("bias");
    const bool is_batch_norm = layout_of == batch_layout;
    const bool used_own_statistics = call.number("train", 1) != 0;
    const Term mean = used_own_statistics
                          ? layout.by_mean(call.tensor(is_batch_norm ? "save_mean" : "mean"))
                          : layout.by_channel(call.tensor("running_mean"), 0);
    const Term inverse =
        used_own_statistics
            ? layout.by_mean(call.tensor(is_batch_norm ? "save_invstd" : "rstd"))
            : inverse_deviation(call, layout.by_channel(call.tensor("running_var"), 1),
                                layout.wide());
    const Term normalized = (Term(layout.x) - mean) * inverse;
    const Term gradient = call.tensor(0).reshape(layout.x.sizes());
    const Term scale = layout.by_channel(weight, 1);
    const c10::List<bool> wanted = call["output_mask"].toBoolList();

    Results results(3);
    Results by_weight;
    if (wanted[1] || wanted[2] || is_batch_norm) {
        by_weight =
            sums({gradient * normalized, gradient}, layout.sharing_a_weight(), layout.wide());
    }
    for (const int at : {1, 2}) {
        if (wanted[at]) {
            results[at] =
                layout.like_weight(by_weight[at - 1], at == 2 && bias.defined() ? bias : weight);
        }
    }
    if (wanted[0] && used_own_statistics) {
        // A batch norm's weight is the same throughout a mean, so the sums above serve again.
        const Term inner = is_batch_norm ? gradient : gradient * scale;
        const Results totals =
            is_batch_norm ? by_weight
                          : sums({inner * normalized, inner}, layout.averaged, layout.wide());
        const Term share = -1 / count_over(layout.x, layout.averaged);
        const Term centred = fma(fma(normalized, totals[0], totals[1]), share, inner);
        results[0] = shaped_as_input(
            call, layout.like_input(centred * (is_batch_norm ? inverse * scale : inverse)));
    } else if (wanted[0]) {
        results[0] = layout.like_input(gradient * (inverse * scale));
    }
    return results;
}

}  // namespace

OpTable normalization_ops() {
    return {{"native_batch_norm", std::bind_front(normalize, batch_layout)},
            {"_native_batch_norm_legit", std::bind_front(normalize, batch_layout)},
            {"native_batch_norm_backward", std::bind_front(normalize_backward, batch_layout)},
            {"native_layer_norm", std::bind_front(normalize, layer_layout)},
            {"native_layer_norm_backward", std::bind_front(normalize_backward, layer_layout)},
            {"native_group_norm", std::bind_front(normalize, group_layout)},
            {"native_group_norm_backward", std::bind_front(normalize_backward, group_layout)}};
}

}  // namespace twinrun::probe::portable
