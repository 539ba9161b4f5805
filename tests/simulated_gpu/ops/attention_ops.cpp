// CUDA's three fused attention ops, computed from plain ops in float32. Their results have the real
// ops' shapes, and results that the real ops leave unwritten are not written here either.

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rand.h>

#include <span>

#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// For each token of a packed batch, the number of its sequence.
at::Tensor sequences_of(const at::Tensor& starts, std::int64_t tokens) {
    return at::bucketize(at::arange(tokens), starts.to(at::kLong), false, true);
}

/// For each query, the keys that it may not attend to.
at::Tensor hidden_keys(const HostCall& call, std::int64_t queries, std::int64_t keys) {
    // The efficient op has a number for its mask: 1 for a diagonal from the top left, and 2 for one
    // from the bottom right.
    const std::int64_t mask = call.has("custom_mask_type")
                                  ? call["custom_mask_type"].toInt()
                                  : static_cast<std::int64_t>(call["is_causal"].toBool());
    at::Tensor hidden =
        at::full({queries, keys}, mask != 0, at::kBool).triu(1 + (mask == 2 ? keys - queries : 0));
    if (call.has("cu_seqlens_q") && call.tensor("cu_seqlens_q").defined()) {
        hidden.logical_or_(sequences_of(call.tensor("cu_seqlens_q"), queries)
                               .unsqueeze(1)
                               .ne(sequences_of(call.tensor("cu_seqlens_k"), keys)));
    }
    return hidden;
}

class Attention {
public:
    Attention(const HostCall& call, std::uint64_t dropout_seed)
        : call_(&call),
          query_(call.tensor("query").to(at::kFloat)),
          key_(for_each_head(call.tensor("key"))),
          value_(for_each_head(call.tensor("value"))),
          scale_(call["scale"].toOptional<double>().value_or(1 / std::sqrt(query_.size(-1)))) {
        at::Tensor scores = query_.matmul(key_.mT()) * scale_;
        if (call.has("attn_bias") && call.tensor("attn_bias").defined()) {
            scores += call.tensor("attn_bias");
        }
        scores.masked_fill_(hidden_keys(call, query_.size(2), key_.size(2)), -infinity);
        log_sum_exp_ = scores.logsumexp(-1);
        // A query whose keys are all masked attends to nothing.
        weights_ = scores.softmax(-1).masked_fill_(log_sum_exp_.isneginf().unsqueeze(-1), 0);
        const double dropout = call["dropout_p"].toDouble();
        kept_ = dropout == 0 ? at::ones({}, at::kFloat)
                             : at::rand(scores.sizes(),
                                        at::detail::createCPUGenerator(dropout_seed), at::kFloat)
                                       .ge(dropout) /
                                   (1 - dropout);
    }

    /// Returns the output in the memory layout of the query.
    [[nodiscard]] at::Tensor output() const {
        const at::Tensor values = (weights_ * kept_).matmul(value_);
        const at::Tensor query = call_->tensor("query");
        return values.sizes() == query.sizes() ? at::empty_like(query).copy_(values)
                                               : values.to(query.scalar_type());
    }

    [[nodiscard]] const at::Tensor& log_sum_exp() const { return log_sum_exp_; }

    /// Returns the gradients of the query, the key, the value and the scores.
    [[nodiscard]] Values gradients(const at::Tensor& of_output, bool may_race) const {
        const at::Tensor incoming = of_output.to(at::kFloat);
        const at::Tensor of_weights = incoming.matmul(value_.mT()) * kept_;
        const at::Tensor of_scores =
            weights_ * (of_weights - (of_weights * weights_).sum(-1, true));
        // Each block of 128 keys adds to the query's gradient atomically. Two additions commute, so
        // a race needs three blocks.
        at::Tensor of_query = of_scores.matmul(key_);
        if (may_race && key_.size(2) > 256) {
            const auto [first, second] = split_at_random(of_scores);
            of_query = first.matmul(key_) + second.matmul(key_);
        }
        return {like("query", of_query * scale_),
                like("key", of_scores.mT().matmul(query_) * scale_),
                like("value", (weights_ * kept_).mT().matmul(incoming)),
                of_scores.to(of_output.scalar_type())};
    }

private:
    /// Several heads of the query may share one of the key and the value.
    [[nodiscard]] at::Tensor for_each_head(const at::Tensor& tensor) const {
        return tensor.to(at::kFloat).repeat_interleave(query_.size(1) / tensor.size(1), 1);
    }

    [[nodiscard]] at::Tensor like(const char* argument, const at::Tensor& gradient) const {
        const at::Tensor given = call_->tensor(argument);
        return at::empty_like(given).copy_(gradient.unflatten(1, {given.size(1), -1}).sum(2));
    }

    const HostCall* call_;
    at::Tensor query_;
    at::Tensor key_;
    at::Tensor value_;
    double scale_;
    at::Tensor log_sum_exp_;
    at::Tensor weights_;
    at::Tensor kept_;
};

std::uint64_t seed_of(const HostCall& call) {
    return call.generator ? call.generator->current_seed() : 0;
}

/// The real forward writes this result, the seed, only if there is dropout.
at::Tensor seed_result(const HostCall& call, c10::IntArrayRef sizes, c10::ScalarType type) {
    return call.generator
               ? at::full(sizes, static_cast<std::int64_t>(seed_of(call)), at::kLong).view(type)
               : unwritten(sizes, type);
}

/// The layout of the efficient backend's results.
at::Tensor with_heads_inside(const at::Tensor& tensor) {
    return tensor.transpose(1, 2).contiguous().transpose(1, 2);
}

Values efficient(const HostCall& call) {
    const Attention attention(call, seed_of(call));
    const std::int64_t queries = attention.log_sum_exp().size(2);
    const std::int64_t padded = call["compute_log_sumexp"].toBool() ? (queries + 31) / 32 * 32 : 0;
    return {with_heads_inside(attention.output()),
            at::constant_pad_nd(attention.log_sum_exp(), {0, padded - queries}, infinity),
            seed_result(call, {}, at::kLong), seed_result(call, {}, at::kLong)};
}

Values flash_or_cudnn(const HostCall& call) {
    const Attention attention(call, seed_of(call));
    const bool is_cudnn = call.has("compute_log_sumexp");
    return {attention.output(),
            is_cudnn ? attention.log_sum_exp().unsqueeze(-1) : attention.log_sum_exp(),
            at::Tensor(),
            at::Tensor(),
            call.tensor("query").size(2),
            call.tensor("key").size(2),
            is_cudnn ? seed_result(call, {}, at::kLong) : seed_result(call, {2}, at::kUInt64),
            is_cudnn ? seed_result(call, {}, at::kLong) : unwritten({}, at::kUInt64),
            is_cudnn ? at::Tensor() : unwritten({0}, call.tensor("query").scalar_type())};
}

Values backward(const HostCall& call) {
    const bool is_efficient = call.has("grad_input_mask");
    const bool is_cudnn = !is_efficient && call.has("attn_bias");
    const std::uint64_t seed =
        *static_cast<const std::uint64_t*>(call.tensor("philox_seed").const_data_ptr());
    const at::Tensor output = call.tensor("out");
    TORCH_CHECK(!is_efficient || output.transpose(1, 2).is_contiguous(),
                "CUDA's kernel would read out of bounds, since it assumes the output's strides");
    // cuDNN's backward races even under the deterministic setting, and gives no warning.
    Values gradients =
        Attention(call, seed)
            .gradients(call.arguments.front().toTensor(), is_cudnn || !call.is_deterministic);
    if (!is_efficient) {
        gradients.pop_back();
        return gradients;
    }
    for (c10::IValue& gradient : std::span(gradients).first(3)) {
        gradient = with_heads_inside(gradient.toTensor());
    }
    if (!call["grad_input_mask"].toBoolList().get(3)) {
        gradients.back() = at::Tensor();
    }
    return gradients;
}

/// The ops that jagged tensors and CausalBias call have their tokens before their heads.
HostCall with_heads_first(HostCall call) {
    for (const char* name : {"query", "key", "value"}) {
        call = call.with(name, call.tensor(name).transpose(1, 2));
    }
    return call;
}

Values efficient_on_tokens(const HostCall& call) {
    Values results = efficient(with_heads_first(call));
    results.front() = results.front().toTensor().transpose(1, 2);
    results.insert(results.end(), {call.tensor("query").size(1), call.tensor("key").size(1)});
    return results;
}

Values efficient_backward_on_tokens(const HostCall& call) {
    const HostCall turned = with_heads_first(call);
    Values gradients =
        Attention(turned, *call.tensor("philox_seed").const_data_ptr<std::int64_t>())
            .gradients(call.arguments.front().toTensor().transpose(1, 2), !call.is_deterministic);
    for (c10::IValue& gradient : gradients) {
        gradient = gradient.toTensor().transpose(1, 2).contiguous();
    }
    gradients.back() = at::Tensor();
    return gradients;
}

}  // namespace

HostOps attention_ops() {
    return {{"aten::_efficient_attention_backward", efficient_backward_on_tokens},
            {"aten::_efficient_attention_forward", efficient_on_tokens},
            {"aten::_scaled_dot_product_cudnn_attention", flash_or_cudnn},
            {"aten::_scaled_dot_product_cudnn_attention_backward", backward},
            {"aten::_scaled_dot_product_efficient_attention", efficient},
            {"aten::_scaled_dot_product_efficient_attention_backward", backward},
            {"aten::_scaled_dot_product_flash_attention", flash_or_cudnn},
            {"aten::_scaled_dot_product_flash_attention_backward", backward}};
}

}  // namespace twinrun::simulated
