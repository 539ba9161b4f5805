#include "core/probe/control/nudge.h"

#include <ATen/MemoryOverlap.h>
#include <ATen/ops/view_as_real.h>

#include "core/base/checksum.h"
#include "core/base/words.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/record/gpu_settings.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {
namespace {

/// These ops must stay exact: their backward finds the chosen element by comparing values.
bool picks_an_extreme(std::string_view op) {
    return contains_one_of(op, {"::amax", "::amin", "::max", "::min", "median"});
}

/// How many of a float32's last bits the op's kernel ignores, as TF32 does.
int ignored_bits(std::string_view op, const at::Tensor& result) {
    const char* kind = nullptr;
    if (contains_one_of(op, {"convolution"})) {
        kind = "conv";
    } else if (contains_one_of(op, {"_rnn"})) {
        kind = "rnn";
    } else if (op.ends_with("mm") || op == pseudo_ops::compiled) {
        kind = "matmul";
    }
    if (kind == nullptr || result.scalar_type() != at::kFloat) {
        return 0;
    }
    const std::string precision = float32_precision(result.is_cpu() ? "mkldnn" : "cuda", kind);
    if (precision == "ieee") {
        return 0;
    }
    return precision == "tf32" ? 13 : 16;
}

/// It is made of PyTorch's own ops, so it runs on any device, and waits for none.
template <class Bits>
void move_last_bit(const at::Tensor& values, int ignored, std::uint64_t seed, double largest) {
    const at::Tensor bits = values.view(c10::CppTypeToScalarType<Bits>::value);
    const auto low_mask = static_cast<Bits>((2 << ignored) - 1);
    const at::Tensor low = bits.bitwise_and(low_mask);
    const auto multiplier = static_cast<Bits>(fold(0, seed) | 1U);
    const at::Tensor goes_up = bits.mul(multiplier).lt(0).logical_and_(low);
    // The largest numbers serve as masks, and have no finite number above them.
    const at::Tensor may_move = values.abs().lt(largest / 2);
    bits.add_(goes_up.to(bits.scalar_type()).mul_(low_mask + 1).sub_(low).mul_(may_move));
}

void move_values(const at::Tensor& values, int ignored, std::uint64_t seed) {
    if (values.scalar_type() == at::kDouble) {
        move_last_bit<std::int64_t>(values, ignored, seed, std::numeric_limits<double>::max());
    } else if (values.scalar_type() == at::kFloat) {
        move_last_bit<std::int32_t>(values, ignored, seed, std::numeric_limits<float>::max());
    } else if (values.scalar_type() == at::kHalf) {
        move_last_bit<std::int16_t>(values, ignored, seed, std::numeric_limits<at::Half>::max());
    } else if (values.scalar_type() == at::kBFloat16) {
        move_last_bit<std::int16_t>(values, ignored, seed,
                                    std::numeric_limits<at::BFloat16>::max());
    }
}

bool holds_fractions(const at::Tensor& tensor) {
    return tensor.defined() && is_readable(tensor) &&
           (tensor.is_floating_point() || tensor.is_complex());
}

}  // namespace

Nudge::Nudge(OpenStep& step, const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
             Phase phase, std::uint64_t seed)
    : step_(&step),
      signature_(&signature),
      seed_(seed),
      makes_constants_(phase == Phase::forward && !signature.draws_random_numbers) {
    const std::vector<at::Tensor> inputs = tensors_read(signature, arguments);
    const std::scoped_lock lock(step.mutex);
    is_widened_ = step.plan.widens;
    for (const at::Tensor& input : inputs) {
        reads_a_gpu_ |= input.defined() && !input.is_cpu();
        makes_constants_ &= !holds_fractions(input) || step.reader.buffer_of(input).holds_constants;
    }
}

void Nudge::apply(const std::vector<at::Tensor>& results) const {
    const ProbesOwnOps own_ops;
    const std::string& op = signature_->name.text();
    for (const at::Tensor& result : results) {
        if (!holds_fractions(result) || (is_widened_ && result.element_size() < 4)) {
            continue;
        }
        {
            const std::scoped_lock lock(step_->mutex);
            bool& holds_constants = step_->reader.buffer_of(result).holds_constants;
            const bool fills_buffer = result.nbytes() == result.storage().nbytes();
            holds_constants = makes_constants_ && (fills_buffer || holds_constants);
        }
        // A collective's result, or a copy to the host, may still be on its way.
        const bool may_be_late = signature_->is_collective || (reads_a_gpu_ && result.is_cpu());
        if (!makes_constants_ && !may_be_late && !picks_an_extreme(op) && !result.is_conj() &&
            !result.is_neg() && at::has_internal_overlap(result) != at::MemOverlap::Yes) {
            move_values(result.is_complex() ? at::view_as_real(result) : result,
                        ignored_bits(op, result), seed_);
        }
    }
}

}  // namespace twinrun::probe
