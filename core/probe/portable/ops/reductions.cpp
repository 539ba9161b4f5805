// Sums, means, norms and variances, running totals, and the order of sorted values.

#include <ATen/WrapDimUtilsMulti.h>

#include "core/probe/portable/evaluation.h"
#include "core/probe/portable/moments.h"
#include "core/probe/switch/adapters/scatter_lists.h"
#include "kernels/portable/sequences.h"

namespace twinrun::probe::portable {
namespace {

/// The type that the call asks for, or else the type of its `out` or of its input.
at::ScalarType wanted_type(const Call& call) {
    const at::Tensor out = call.tensor("out");
    return call["dtype"].toOptional<at::ScalarType>().value_or(
        (out.defined() ? out : call.tensor(0)).scalar_type());
}

/// For a result that is no floating-point number. Floats that are asked for as integers are
/// converted first, as PyTorch does, after which its kernel is exact.
std::optional<Results> as_integers(Call& call) {
    const at::ScalarType type = wanted_type(call);
    if (!call.tensor(0).is_floating_point() || !at::isIntegralType(type, /*includeBool=*/true) ||
        call.in_place_target().defined()) {
        return std::nullopt;
    }
    return call.run_stock("self", call.tensor(0).to(type));
}

/// The arguments that the reductions share.
class Reduction {
public:
    explicit Reduction(const Call& call)
        : type(wanted_type(call)),
          wide(wide_type(type)),
          // Converting to the wide type is left to the formula.
          input(type == wide ? call.tensor(0) : call.tensor(0).to(type)),
          dimensions(call["dim"].isNone() ? Sizes() : call["dim"].toIntVector()),
          keeps_dimensions_(call.flag("keepdim")) {
        at::dim_list_to_bitset(dimensions, input.dim());  // It refuses wrong and repeated ones.
        at::maybe_wrap_dims(dimensions, input.dim());
        if (dimensions.empty()) {
            dimensions = dimensions_between(0, input.dim());
        }
    }

    [[nodiscard]] Term sum_of(const Term& value) const { return sum(value, dimensions, wide); }
    [[nodiscard]] double count() const { return count_over(input, dimensions); }

    /// Takes a value that still has the reduced dimensions.
    [[nodiscard]] at::Tensor result(const Term& value) const {
        const at::Tensor kept = computed(value, type, at::kDouble).contiguous();
        return keeps_dimensions_ ? kept : kept.squeeze(dimensions);
    }

    at::ScalarType type;
    at::ScalarType wide;
    at::Tensor input;
    Sizes dimensions;

private:
    bool keeps_dimensions_;
};

OpFunction reduction(Term (*formula)(const Call&, const Reduction&)) {
    return [formula](Call& call) -> std::optional<Results> {
        if (!at::isFloatingType(wanted_type(call))) {
            return as_integers(call);
        }
        const Reduction over(call);
        return Results{over.result(formula(call, over))};
    };
}

Term norm_of(const Call& call, const Reduction& over) {
    require(over.input.is_floating_point());
    const double order = call.number("ord", call.number("p", 2));
    const Term x = over.input;
    if (std::isinf(order)) {
        const at::Tensor sizes = over.input.abs();
        return order > 0 ? sizes.amax(over.dimensions, true) : sizes.amin(over.dimensions, true);
    }
    if (order == 0) {
        return over.sum_of(1 - equals(x, 0));
    }
    if (order == 1) {
        return over.sum_of(abs(x));
    }
    return order == 2 ? sqrt(over.sum_of(x * x)) : pow(over.sum_of(pow(abs(x), order)), 1 / order);
}

Results spread(bool takes_root, const Call& call) {
    const Reduction over(call);
    require(over.input.is_floating_point());
    const Moments moments(over.input, over.dimensions, at::kDouble);
    const Term variance =
        Term(moments.squares) / std::max(over.count() - call.number("correction", 1), 0.0);
    Results results{over.result(takes_root ? sqrt(variance) : variance)};
    if (call.schema().returns().size() == 2) {
        results.push_back(over.result(moments.mean));
    }
    return results;
}

std::optional<Results> running_total(bool multiplies, Call& call) {
    const at::ScalarType type = wanted_type(call);
    if (!at::isFloatingType(type)) {
        return as_integers(call);
    }
    const at::Tensor input = call.tensor(0).to(type);
    const at::Tensor values = input.new_empty(input.sizes(), at::kDouble).copy_(input);
    const std::int64_t dimension = at::maybe_wrap_dim(call["dim"].toInt(), input.dim());
    if (input.numel() > 1) {
        const at::Tensor lines = as_lists(values, dimension, dimension + 1);
        kernels::portable::accumulate(
            executor_on(input.device()), lines.size(0) * lines.size(2),
            {values.mutable_data_ptr<double>(), lines.size(1), lines.size(2), multiplies});
    }
    return Results{values.to(type)};
}

/// Which of 0 and -0 is the largest depends on the order in which PyTorch meets them.
Results extreme(Call& call) {
    Results results = call.run_stock();
    for (const at::Tensor& result : results) {
        if (result.is_floating_point()) {
            result.add_(0);
        }
    }
    return results;
}

/// Equal values are taken in the order of their indices. Only a sort promises that, but on a CPU it
/// takes far longer, so there it is skipped if no values tie.
Results top_values(Call& call) {
    const at::Tensor x = call.tensor(0);
    const std::int64_t count = call["k"].toInt();
    const std::int64_t dimension = call["dim"].toInt();
    const Results results = call.run_stock("sorted", true);
    if (x.dim() == 0 || results[0].numel() == 0) {
        return results;
    }
    const at::Tensor& top = results[0];
    if (!x.is_cpu() || top.isnan().any().item<bool>() ||
        top.slice(dimension, 1).eq(top.slice(dimension, 0, -1)).any().item<bool>() ||
        x.eq(top.slice(dimension, -1)).count_nonzero().item<std::int64_t>() * count > top.numel()) {
        const auto [values, indices] = x.sort(/*stable=*/true, dimension, call.flag("largest"));
        results[0].copy_(values.narrow(dimension, 0, count));
        results[1].copy_(indices.narrow(dimension, 0, count));
    }
    return results;
}

}  // namespace

OpTable reduction_ops() {
    using Over = const Reduction&;
    return {
        {"sum", reduction([](const Call&, Over over) { return over.sum_of(over.input); })},
        {"mean",
         reduction([](const Call&, Over over) { return over.sum_of(over.input) / over.count(); })},
        {"norm", reduction(norm_of)},
        {"linalg_vector_norm", reduction(norm_of)},
        {"var", std::bind_front(spread, false)},
        {"var_mean", std::bind_front(spread, false)},
        {"std", std::bind_front(spread, true)},
        {"std_mean", std::bind_front(spread, true)},
        {"cumsum", std::bind_front(running_total, false)},
        {"cumprod", std::bind_front(running_total, true)},
        {"amax", extreme},
        {"amin", extreme},
        {"aminmax", extreme},
        {"max", extreme},
        {"min", extreme},
        {"sort", [](Call& call) { return call.run_stock("stable", true); }},
        {"topk", top_values},
    };
}

}  // namespace twinrun::probe::portable
