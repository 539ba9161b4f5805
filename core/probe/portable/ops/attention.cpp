// Scaled dot-product attention, a block of queries at a time, so that the scores of a long sequence
// never exist all at once.
//
// A query's result depends only on the keys that it may see. A masked key has a weight of exactly
// zero, which changes neither a sum nor a chain. So a decoding step equals its row of a whole pass.
//
// The letters are batch, key head, query head within its group, query, key and feature.

#include <ATen/ops/empty_like.h>

#include "core/probe/portable/contraction.h"
#include "core/probe/portable/evaluation.h"

namespace twinrun::probe::portable {
namespace {

/// The gradients of keys and values are summed block by block, so their bits depend on this.
constexpr std::int64_t queries_in_a_block = 128;

/// The weighted sum of the values. Padding on the left would move the ends of a product's chains.
/// So every eighth key goes into one endless chain, and the eight are folded as a sum's lanes are,
/// which gives the same bits for any shift of the keys.
Term weighted_values(const at::Tensor& weights, const at::Tensor& values) {
    constexpr std::int64_t lane_count = 8;
    constexpr std::int64_t endless = 1 << 20;
    std::vector<Term> lanes;
    lanes.reserve(lane_count);
    for (std::int64_t lane = 0; lane < lane_count; ++lane) {
        lanes.emplace_back(contract("bhgqk,bhkf->bhgqf", weights.slice(4, lane, {}, lane_count),
                                    values.slice(2, lane, {}, lane_count), endless));
    }
    for (std::int64_t half = lane_count / 2; half > 0; half /= 2) {
        for (std::int64_t lane = 0; lane < half; ++lane) {
            lanes[lane] = lanes[lane] + lanes[lane + half];
        }
    }
    return lanes.front();
}

class Attention {
public:
    explicit Attention(const Call& call)
        : key(widened(call.tensor("key"))),
          value(widened(call.tensor("value"))),
          query(grouped(widened(call.tensor("query")))),
          scale(call.number("scale", 1 / std::sqrt(static_cast<double>(query.size(-1))))),
          is_causal_(call.flag("is_causal")) {
        require(!call.flag("dropout_p") && key.sizes().slice(0, 3) == value.sizes().slice(0, 3));
        if (const at::Tensor mask = call.tensor("attn_mask"); mask.defined()) {
            require(mask.is_floating_point());
            mask_ = grouped(mask.expand(
                {query.size(0), query.size(1) * query.size(2), query.size(3), key.size(2)}));
        }
    }

    /// Splits the dimension of the query heads in two.
    [[nodiscard]] at::Tensor grouped(const at::Tensor& tensor) const {
        require(key.dim() == 4 && value.dim() == 4 && tensor.dim() >= 3 && key.numel() > 0);
        return tensor.unflatten(1, {key.size(1), -1});
    }

    /// Some queries, and the keys that any of them may see.
    struct Block {
        std::int64_t first;
        std::int64_t queries;
        std::int64_t keys;

        [[nodiscard]] at::Tensor of_queries(const at::Tensor& all) const {
            return all.narrow(3, first, queries);
        }
        [[nodiscard]] at::Tensor of_keys(const at::Tensor& all) const {
            return all.narrow(2, 0, keys);
        }
    };

    [[nodiscard]] std::vector<Block> blocks() const {
        std::vector<Block> all;
        for (std::int64_t first = 0; first < query.size(3); first += queries_in_a_block) {
            const std::int64_t end = std::min(first + queries_in_a_block, query.size(3));
            all.push_back(
                {first, end - first, is_causal_ ? std::min(end, key.size(2)) : key.size(2)});
        }
        return all;
    }

    [[nodiscard]] at::Tensor products(const Block& block) const {
        return contract("bhgqf,bhkf->bhgqk", block.of_queries(query), block.of_keys(key));
    }

    [[nodiscard]] Term scores(const Block& block, const at::Tensor& products) const {
        Term result = Term(products) * scale;
        if (is_causal_) {
            result =
                result +
                products.new_full({block.queries, block.keys}, -infinity).triu_(block.first + 1);
        }
        return mask_.defined() ? result + block.of_queries(mask_).narrow(4, 0, block.keys) : result;
    }

    at::Tensor key;
    at::Tensor value;
    at::Tensor query;
    double scale;

private:
    at::Tensor mask_;
    bool is_causal_;
};

Results attend(const Call& call) {
    const Attention attention(call);
    const at::Tensor query = call.tensor("query");
    const at::ScalarType wide = attention.query.scalar_type();
    // As from PyTorch's kernels, the heads of a position lie together if those of the query do.
    const at::Tensor output = attention.value.size(3) == query.size(3)
                                  ? at::empty_like(query)
                                  : query.new_empty({query.size(0), query.size(1), query.size(2),
                                                     attention.value.size(3)});
    const at::Tensor log_totals = query.new_empty(query.sizes().slice(0, 3), wide);
    for (const Attention::Block& block : attention.blocks()) {
        const at::Tensor weights = attention.products(block);
        assign(weights, attention.scores(block, weights));
        const at::Tensor largest = weights.amax(4, true);
        assign(largest, where(equals(largest, -infinity), 0, largest));
        assign(weights, exp(Term(weights) - largest));
        // A sum is 1 or more, unless all of its terms are masked.
        const Term total = at_least(sum(weights, 4, wide), 1);
        assign(block.of_queries(attention.grouped(output)),
               weighted_values(weights, block.of_keys(attention.value)) / total);
        assign(block.of_queries(attention.grouped(log_totals)).unsqueeze(4), log(total) + largest);
    }
    return {output, log_totals};
}

Results attend_backward(const Call& call) {
    const Attention attention(call);
    const at::Tensor gradient = attention.grouped(widened(call.tensor("grad_out")));
    const at::Tensor log_totals = attention.grouped(call.tensor("logsumexp")).unsqueeze(4);
    const at::Tensor overlaps =
        sum(Term(gradient) * attention.grouped(call.tensor("out")), 4, gradient.scalar_type());
    const at::Tensor of_query = at::empty_like(call.tensor("query"));
    const at::Tensor of_key = at::empty_like(attention.key).zero_();
    const at::Tensor of_value = at::empty_like(attention.value).zero_();
    for (const Attention::Block& block : attention.blocks()) {
        const at::Tensor weights = attention.products(block);
        assign(weights, exp(attention.scores(block, weights) - block.of_queries(log_totals)));
        block.of_keys(of_value).add_(
            contract("bhgqk,bhgqf->bhkf", weights, block.of_queries(gradient)));
        const at::Tensor of_scores = contract("bhgqf,bhkf->bhgqk", block.of_queries(gradient),
                                              block.of_keys(attention.value));
        assign(of_scores,
               (Term(of_scores) - block.of_queries(overlaps)) * weights * attention.scale);
        block.of_queries(attention.grouped(of_query))
            .copy_(contract("bhgqk,bhkf->bhgqf", of_scores, block.of_keys(attention.key)));
        block.of_keys(of_key).add_(
            contract("bhgqk,bhgqf->bhkf", of_scores, block.of_queries(attention.query)));
    }
    return {of_query, of_key.to(of_query.scalar_type()), of_value.to(of_query.scalar_type())};
}

}  // namespace

OpTable attention_ops() {
    return {{"_scaled_dot_product_flash_attention_for_cpu", attend},
            {"_scaled_dot_product_flash_attention_for_cpu_backward", attend_backward}};
}

}  // namespace twinrun::probe::portable
