// Ops whose CUDA kernels take other inputs than the CPU's, or leave some of their results
// unwritten.

#include <ATen/ATen.h>

#include "tests/simulated_gpu/machine.h"
#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {
namespace {

constexpr std::int64_t max_mode = 2;

/// Where the sizes divide, real indices cannot repeat, so CUDA's kernel does not add atomically.
Values adaptive_max_pool3d_backward(const HostCall& call) {
    const at::Tensor indices = call.tensor("indices");
    const at::Tensor input = call.tensor("self");
    if (indices.numel() > 0 && !call.is_a_trial && input.size(-1) % indices.size(-1) == 0 &&
        input.size(-2) % indices.size(-2) == 0 && input.size(-3) % indices.size(-3) == 0) {
        TORCH_CHECK(std::get<0>(indices.flatten(-3).sort()).diff().ne(0).all().item<bool>(),
                    "CUDA's kernel would lose updates, since these indices repeat");
    }
    return call.on_cpu();
}

Values antialiased_backward(const HostCall& call) {
    TORCH_CHECK(call.tensor("grad_output").numel() > 0,
                "CUDA error: invalid configuration argument");
    return call.on_cpu();
}

/// CUDA's forward marks an empty bag's maxima with -1, and writes no size for a last offset.
Values embedding_bag(const HostCall& call) {
    Values results = call.on_cpu();
    const at::Tensor sizes = results[2].toTensor();
    const std::int64_t bags = results[0].toTensor().size(0);
    if (call["mode"].toInt() == max_mode) {
        results[3].toTensor().masked_fill_(sizes.slice(0, 0, bags).eq(0).unsqueeze(1), -1);
    }
    if (call["include_last_offset"].toBool()) {
        const std::scoped_lock lock(machine().mutex);
        const auto stale = static_cast<std::int64_t>(machine().chance() >> 40);
        results[2] = at::cat({sizes.slice(0, 0, bags), at::full({1}, stale, sizes.options())});
    }
    return results;
}

/// For maxima, CUDA's backward goes by the indices alone, and ignores the bags' sizes.
Values embedding_bag_backward(const HostCall& call) {
    const at::Tensor gradient = call.tensor("grad");
    if (call["mode"].toInt() != max_mode || call["sparse"].toBool()) {
        return call.with("bag_size", call.tensor("bag_size").slice(0, 0, gradient.size(0)))
            .on_cpu();
    }
    const at::Tensor rows = call.tensor("maximum_indices").to(at::kLong);
    const at::Tensor is_left_out = rows.lt(0).logical_or(rows.eq(call["padding_idx"].toInt()));
    return {gradient.new_zeros({call["num_weights"].toInt(), gradient.size(1)})
                .scatter_add_(0, rows.clamp_min(0), gradient.masked_fill(is_left_out, 0))};
}

/// Some releases write no total weight if the losses are not reduced.
Values nll_loss2d_forward(const HostCall& call) {
    Values results = call.on_cpu();
    if (call["reduction"].toInt() == at::Reduction::None) {
        results[1] = unwritten({}, results[1].toTensor().scalar_type());
    }
    return results;
}

}  // namespace

HostOps quirky_ops() {
    return {{"aten::_embedding_bag", embedding_bag},
            {"aten::_embedding_bag_backward", embedding_bag_backward},
            {"aten::_upsample_bicubic2d_aa_backward", antialiased_backward},
            {"aten::_upsample_bilinear2d_aa_backward", antialiased_backward},
            {"aten::adaptive_max_pool3d_backward", adaptive_max_pool3d_backward},
            {"aten::nll_loss2d_forward", nll_loss2d_forward}};
}

}  // namespace twinrun::simulated
