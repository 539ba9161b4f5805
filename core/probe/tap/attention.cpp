#include "core/probe/tap/attention.h"

#include <ATen/Context.h>
#include <ATen/ops/scaled_dot_product_attention_compositeimplicitautograd_dispatch.h>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/global_override.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {
namespace {

struct AllowedBackends {
    bool cudnn;
    bool flash;
    bool efficient;
    bool math;

    static AllowedBackends current() {
        const at::Context& now = at::globalContext();
        return {now.userEnabledCuDNNSDP(), now.userEnabledFlashSDP(),
                now.userEnabledMemEfficientSDP(), now.userEnabledMathSDP()};
    }

    /// A program that allows cuDNN may allow nothing else that fits, so all others take its place.
    static AllowedBackends overridden(const AllowedBackends& before) {
        return before.cudnn ? AllowedBackends{false, true, true, true} : before;
    }

    void apply() const {
        at::globalContext().setSDPUseCuDNN(cudnn);
        at::globalContext().setSDPUseFlash(flash);
        at::globalContext().setSDPUseMemEfficient(efficient);
        at::globalContext().setSDPUseMath(math);
    }
};

at::Tensor attend(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                  const std::optional<at::Tensor>& mask, double dropout, bool is_causal,
                  std::optional<double> scale, bool has_grouped_queries) {
    const GlobalOverride<AllowedBackends> without_cudnn;
    return at::compositeimplicitautograd::scaled_dot_product_attention(
        query, key, value, mask, dropout, is_causal, scale, has_grouped_queries);
}

}  // namespace

UnusedSeeds::UnusedSeeds(const c10::FunctionSchema& schema)
    : dropout_argument_(schema.name().starts_with("aten::")
                            ? schema.argumentIndexWithName("dropout_p")
                            : std::nullopt) {
    for (std::size_t number = 0; number < schema.returns().size(); ++number) {
        const std::string& name = schema.returns()[number].name();
        if (name == "unused") {
            with_dropout_.push_back(number);
        }
        if (name == "unused" || name == "rng_state" || name.starts_with("philox_")) {
            without_dropout_.push_back(number);
        }
    }
}

c10::ArrayRef<std::size_t> UnusedSeeds::of_call(c10::ArrayRef<c10::IValue> arguments) const {
    if (!dropout_argument_ || without_dropout_.empty()) {
        return {};
    }
    return arguments[*dropout_argument_].toDouble() == 0 ? without_dropout_ : with_dropout_;
}

void UnusedSeeds::zero(c10::ArrayRef<std::size_t> unused, c10::ArrayRef<c10::IValue> results) {
    for (const std::size_t number : unused) {
        if (const at::Tensor& seed = results[number].toTensor();
            seed.defined() && is_readable(seed)) {
            const ProbesOwnOps own_ops;
            seed.zero_();
        }
    }
}

std::unique_ptr<torch::Library> keep_attention_off_cudnn() {
    // The op is composite, so it has no kernel on this key that this one would replace.
    auto kernels = std::make_unique<torch::Library>(
        torch::Library::IMPL, "aten", c10::DispatchKey::AutogradCUDA, __FILE__, __LINE__);
    kernels->impl("scaled_dot_product_attention", TORCH_FN(attend));
    return kernels;
}

}  // namespace twinrun::probe
