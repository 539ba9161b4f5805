#include "core/probe/portable/composites.h"

#include <ATen/Context.h>
#include <ATen/ops/_scaled_dot_product_attention_math.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/batch_norm_compositeimplicitautograd_dispatch.h>
#include <ATen/ops/dropout_compositeimplicitautograd_dispatch.h>
#include <ATen/ops/native_dropout.h>

#include "core/probe/portable/evaluation.h"
#include "core/probe/switch/global_override.h"

namespace twinrun::probe::portable {
namespace {

using MaybeTensor = std::optional<at::Tensor>;

struct CudnnFlag {
    bool is_enabled;

    static CudnnFlag current() { return {at::globalContext().userEnabledCuDNN()}; }
    static CudnnFlag overridden(const CudnnFlag& /*before*/) { return {false}; }
    void apply() const { at::globalContext().setUserEnabledCuDNN(is_enabled); }
};

at::Tensor batch_norm_without_cudnn(const at::Tensor& input, const MaybeTensor& weight,
                                    const MaybeTensor& bias, const MaybeTensor& mean,
                                    const MaybeTensor& variance, bool training, double momentum,
                                    double eps, bool /*cudnn_enabled*/) {
    const GlobalOverride<CudnnFlag> without_cudnn;
    return at::compositeimplicitautograd::batch_norm(input, weight, bias, mean, variance, training,
                                                     momentum, eps, false);
}

at::Tensor dropout_in_one_op(const at::Tensor& input, double p, bool train) {
    return train && p > 0 && p < 1 && input.sym_numel() > 0 && input.is_floating_point()
               ? std::get<0>(at::native_dropout(input, p, true))
               : at::compositeimplicitautograd::dropout(input, p, train);
}

/// The op that is named for the CPU has an autograd formula, and ops/attention.cpp computes it on
/// any device. It keeps no scores for the backward, but has no dropout and no gradient for a mask.
at::Tensor attention_by_one_backend(const at::Tensor& query, const at::Tensor& key,
                                    const at::Tensor& value, const MaybeTensor& given_mask,
                                    double dropout, bool is_causal, std::optional<double> scale,
                                    bool has_grouped_queries) {
    MaybeTensor mask = given_mask && given_mask->defined() ? given_mask : std::nullopt;
    if (mask && mask->scalar_type() == at::kBool) {
        mask = mask->new_full(mask->sizes(), -infinity, query.scalar_type()).masked_fill_(*mask, 0);
    }
    const auto fits = [&](const at::Tensor& other) {
        return other.dim() == 4 && other.numel() > 0 && other.dtype() == query.dtype() &&
               other.size(0) == query.size(0) && other.size(1) == key.size(1) &&
               (has_grouped_queries || other.size(1) == query.size(1));
    };
    // A program asks for the backend of plain ops if it needs second derivatives.
    const at::Context& settings = at::globalContext();
    const bool wants_parts = settings.userEnabledMathSDP() && !settings.userEnabledFlashSDP() &&
                             !settings.userEnabledMemEfficientSDP();
    if (!wants_parts && dropout == 0 && query.dim() == 4 && query.numel() > 0 && fits(key) &&
        fits(value) &&
        !(mask && (is_causal || (mask->requires_grad() && at::GradMode::is_enabled())))) {
        return std::get<0>(at::_scaled_dot_product_flash_attention_for_cpu(query, key, value, 0,
                                                                           is_causal, mask, scale));
    }
    return std::get<0>(at::_scaled_dot_product_attention_math(
        query, key, value, mask, dropout, is_causal, std::nullopt, scale, has_grouped_queries));
}

}  // namespace

std::vector<std::unique_ptr<torch::Library>> unify_composites() {
    using enum c10::DispatchKey;
    std::vector<std::unique_ptr<torch::Library>> libraries;
    // A composite op has no kernel of its own on these keys. The last two serve inference mode.
    for (const c10::DispatchKey key : {AutogradCPU, AutogradCUDA, CPU, CUDA}) {
        torch::Library& library = *libraries.emplace_back(std::make_unique<torch::Library>(
            torch::Library::IMPL, "aten", key, __FILE__, __LINE__));
        library.impl("batch_norm", TORCH_FN(batch_norm_without_cudnn));
        library.impl("dropout", TORCH_FN(dropout_in_one_op));
        library.impl("scaled_dot_product_attention", TORCH_FN(attention_by_one_backend));
    }
    return libraries;
}

}  // namespace twinrun::probe::portable
