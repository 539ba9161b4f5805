// Ops that make numbers from nothing: random ones, and evenly spaced ones. An element's value
// depends on its position in row-major order, and not on the tensor's strides.

#include <ATen/Dispatch.h>
#include <ATen/ExpandUtils.h>
#include <ATen/ops/_assert_async.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty_like.h>

#include <numbers>

#include "core/probe/portable/evaluation.h"
#include "core/probe/portable/random_stream.h"
#include "core/probe/read/tensor_types.h"
#include "kernels/portable/sequences.h"

namespace twinrun::probe::portable {
namespace {

/// The random numbers of one call.
class Draws {
public:
    Draws(const Call& call, at::Tensor like)
        : like_(std::move(like)),
          key_(next_key(call["generator"].toOptional<at::Generator>(), like_.device())) {}

    /// int64 has 64 random bits, and the wide types lie in [0, 1).
    at::Tensor next(at::ScalarType type) {
        at::Tensor numbers = like_.new_empty(like_.sizes(), type);
        kernels::portable::draw_numbers(executor_on(like_.device()), element_type_of(type),
                                        kernels::draw(key_, taken_++), numbers.mutable_data_ptr(),
                                        numbers.numel());
        return numbers;
    }

    Term uniform() { return next(like_.scalar_type() == at::kDouble ? at::kDouble : at::kFloat); }

    /// By Box and Muller.
    Term normal() {
        const Term radius = sqrt(-2 * log(1 - uniform()));
        return radius * cos(2 * std::numbers::pi * uniform());
    }

private:
    at::Tensor like_;
    std::uint64_t key_;
    std::uint64_t taken_ = 0;
};

at::Tensor floating_target(const Call& call) {
    require(floating_type_of(call.tensor(0).scalar_type()).has_value());
    return call.tensor(0);
}

Results fill_uniformly(const Call& call) {
    const at::Tensor self = floating_target(call);
    const double from = call.number("from");
    const double to = call.number("to");
    require(from <= to && std::isfinite(to - from));
    assign(self, fma(Draws(call, self).uniform(), to - from, from));
    return {self.masked_fill_(self.eq(to), from)};  // Rounding can reach the end that is excluded.
}

Results fill_normally(const Call& call) {
    const at::Tensor self = floating_target(call);
    require(call.number("std") >= 0);
    return {assign(self, fma(Draws(call, self).normal(), call.number("std"), call.number("mean")))};
}

/// For the overloads in which the mean or the deviation is a tensor.
std::optional<Results> draw_normally(const Call& call) {
    const at::Tensor mean = call.tensor("mean");
    const at::Tensor deviation = call.tensor("std");
    if (!mean.defined() && !deviation.defined()) {
        return std::nullopt;
    }
    const at::Tensor& first = mean.defined() ? mean : deviation;
    const at::Tensor result = first.new_empty(
        at::infer_size(first.sizes(), (deviation.defined() ? deviation : mean).sizes()));
    return Results{assign(
        result, fma(Draws(call, result).normal(), Term::of(call["std"]), Term::of(call["mean"])))};
}

Results fill_exponentially(const Call& call) {
    const at::Tensor self = floating_target(call);
    require(call.number("lambd") > 0);
    // Half a step is added, because sampling divides by these numbers.
    const Term uniform = Term(Draws(call, self).next(at::kDouble)) + 0x1p-54;
    assign({{self, log1p(-at_most(uniform, 1 - 0x1p-53)) / -call.number("lambd")}}, at::kDouble);
    return {self};
}

Results draw_bernoulli(const Call& call) {
    const at::Tensor self = call.tensor(0);
    const c10::IValue& chance = call["p"].isNone() ? call["self"] : call["p"];
    require(chance.isTensor() || (chance.toDouble() >= 0 && chance.toDouble() <= 1));
    if (chance.isTensor()) {
        at::_assert_async(chance.toTensor().ge(0).logical_and_(chance.toTensor().le(1)).all(),
                          "bernoulli expects probabilities between 0 and 1");
    }
    const at::Tensor heads = at::empty_like(self, at::kBool);
    assign({{heads, Draws(call, self).uniform() < Term::of(chance)}},
           self.scalar_type() == at::kDouble ? at::kDouble : at::kFloat);
    return {heads.to(self.scalar_type())};
}

Results drop_out(const Call& call) {
    const at::Tensor input = floating_target(call);
    const double kept = call.number("train", 1) != 0 ? 1 - call.number("p") : 1;
    const Term is_kept = Draws(call, input).uniform() < kept;
    Results results{at::empty_like(input), at::empty_like(input, at::kBool)};
    assign(
        {{results[0], Term(input) * is_kept * (kept == 0 ? 0 : 1 / kept)}, {results[1], is_kept}},
        wide_type(input.scalar_type()));
    return results;
}

/// The largest number that `random_` gives for a type, if it is not told an end.
std::int64_t largest_whole_number(at::ScalarType type) {
    require(dtype_of(type) != DType::other);
    return AT_DISPATCH_ALL_TYPES_AND3(at::kHalf, at::kBFloat16, at::kBool, type, "random_", [] {
        using Limits = std::numeric_limits<scalar_t>;
        return static_cast<std::int64_t>((1ULL << Limits::digits) - (Limits::is_integer ? 1 : 0));
    });
}

Results fill_with_whole_numbers(const Call& call) {
    const at::Tensor self = call.tensor(0);
    const std::int64_t from = call["from"].toOptional<std::int64_t>().value_or(0);
    const std::int64_t largest = largest_whole_number(self.scalar_type());
    const auto to = call["to"].toOptional<std::int64_t>();
    require(!to || (*to > from && (self.is_floating_point() || *to - 1 <= largest)));
    const std::uint64_t count = static_cast<std::uint64_t>(to ? *to - 1 : largest) - from + 1;
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    const at::Tensor bits = Draws(call, self).next(at::kLong);
    if (count == 0) {  // All 2^64 numbers are wanted.
        return {self.copy_(bits)};
    }
    require(count - 1 <= most);
    bits.bitwise_and_(most);
    return {self.copy_(
        (count > most ? bits : bits.remainder_(static_cast<std::int64_t>(count))).add_(from))};
}

std::optional<Results> draw_permutation(const Call& call) {
    const at::Tensor out = call.tensor("out");
    require(call["n"].toInt() >= 0);
    const at::Tensor keys = Draws(call, out.new_empty({call["n"].toInt()})).next(at::kLong);
    return Results{keys.argsort(/*stable=*/true, 0).to(out.scalar_type())};
}

at::Tensor positions_for(const at::Tensor& out, std::int64_t count) {
    require(count >= 0);
    return at::arange(count, out.options().dtype(at::kLong));
}

std::optional<Results> step_evenly(const Call& call) {
    const at::Tensor out = call.tensor("out");
    if (!out.is_floating_point()) {
        return std::nullopt;
    }
    const double start = call.number("start");
    const double step = call.number("step", 1);
    const double count = std::ceil((call.number("end") - start) / step);
    require(std::abs(count) < 0x1p62);
    return Results{computed(fma(positions_for(out, static_cast<std::int64_t>(count)), step, start),
                            out.scalar_type(), at::kDouble)};
}

/// For linspace and logspace. Each half is counted from its own end, so both ends are exact.
std::optional<Results> space_evenly(const Call& call) {
    if (call["start"].isTensor() || call["end"].isTensor()) {
        return std::nullopt;
    }
    const at::Tensor out = call.tensor("out");
    const double last = std::max(call.number("steps") - 1, 1.0);
    const double step = (call.number("end") - call.number("start")) / last;
    const Term position = positions_for(out, call["steps"].toInt());
    const Term value = where(position < last / 2, fma(position, step, call.number("start")),
                             fma(position - last, step, call.number("end")));
    return Results{
        computed(call["base"].isNone() ? value : pow(call.number("base"), value), at::kDouble)
            .to(out.scalar_type())};
}

}  // namespace

OpTable random_ops() {
    return {{"uniform_", fill_uniformly},
            {"normal_", fill_normally},
            {"normal", draw_normally},
            {"exponential_", fill_exponentially},
            {"bernoulli", draw_bernoulli},
            {"native_dropout", drop_out},
            {"random_", fill_with_whole_numbers},
            {"randperm", draw_permutation},
            {"arange", step_evenly},
            {"linspace", space_evenly},
            {"logspace", space_evenly}};
}

}  // namespace twinrun::probe::portable
