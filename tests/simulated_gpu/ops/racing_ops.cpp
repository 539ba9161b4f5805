// PyTorch's CUDA kernels that add atomically. Each is linear in one argument, so the CPU's kernel
// on two drawn parts of that argument adds the same contributions in another order each time.

#include <ATen/Context.h>

#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {
namespace {

Values add_gradient(const HostCall& call) {
    if (call.is_deterministic) {
        at::Context::alertNotDeterministic(call.op.schema().name());
    }
    const auto [first, second] = split_at_random(call.tensor("grad_output"));
    return {call.with("grad_output", first)
                .on_cpu()
                .front()
                .toTensor()
                .add_(call.with("grad_output", second).on_cpu().front().toTensor())};
}

/// index_add and scatter_add have a deterministic path, so they do not race under that setting.
Values add_to_self(const HostCall& call) {
    const char* const values = call.has("source") ? "source" : "src";
    if (call.is_deterministic || !call.tensor(values).is_floating_point()) {
        return call.on_cpu();
    }
    const auto [first, second] = split_at_random(call.tensor(values));
    return call.with("self", call.with(values, first).on_cpu().front())
        .with(values, second)
        .on_cpu();
}

}  // namespace

HostOps racing_ops() {
    HostOps ops;
    for (const std::string op :
         {"_adaptive_avg_pool2d", "reflection_pad1d", "reflection_pad2d", "reflection_pad3d",
          "replication_pad1d", "replication_pad2d", "replication_pad3d", "upsample_bicubic2d",
          "upsample_bilinear2d", "upsample_linear1d", "upsample_trilinear3d"}) {
        ops["aten::" + op + "_backward"] = add_gradient;
    }
    for (const std::string op : {"index_add", "index_add_", "scatter_add", "scatter_add_"}) {
        ops["aten::" + op] = add_to_self;
    }
    return ops;
}

}  // namespace twinrun::simulated
