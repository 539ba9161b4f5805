#include "core/probe/switch/cuda_races.h"

#include <ATen/Context.h>
#include <ATen/core/Reduction.h>
#include <torch/version.h>

#include <map>

#include "core/plan/switchable_ops.h"
#include "core/probe/switch/adapters/scatter_lists.h"

namespace twinrun::probe {
namespace {

bool always(Arguments /*arguments*/) {
    return true;
}

/// Integers give the same sum in any order.
bool sums_floats(Arguments arguments) {
    return !at::isIntegralType(arguments[0].toTensor().scalar_type(), /*includeBool=*/true);
}

bool repeats_along(const at::Tensor& index, std::int64_t dimension) {
    if (index.numel() < 2 || index.size(dimension) < 2) {
        return false;
    }
    const at::Tensor lists = index.movedim(dimension, 0).reshape({1, index.size(dimension), -1});
    return count_repeated(lists).item<std::int64_t>() > 0;
}

/// For the ops whose arguments begin with a tensor, a dimension and an index.
bool has_repeated_index(Arguments arguments) {
    const at::Tensor& index = arguments[2].toTensor();
    return repeats_along(index, index.dim() > 1 ? arguments[1].toInt() : 0);
}

bool adds_at_repeated_index(Arguments arguments) {
    return sums_floats(arguments) && has_repeated_index(arguments);
}

bool reduces_at_repeated_index(Arguments arguments) {
    return !arguments[4].toStringRef().ends_with("max") &&
           !arguments[4].toStringRef().ends_with("min") && adds_at_repeated_index(arguments);
}

bool scatters_different_values(Arguments arguments) {
    return arguments[3].isTensor() && has_repeated_index(arguments);
}

bool puts_at_repeated_index(Arguments arguments) {
    return repeats_along(arguments[1].toTensor().flatten(), 0);
}

/// Accumulating sorts first. Whether cells repeat is settled by the op's count of contested cells.
bool overwrites_by_index(Arguments arguments) {
    return !arguments[3].toBool() && arguments[2].toTensor().numel() > 1 &&
           !is_at_most_one_mask(arguments[1].toListRef());
}

bool lets_cudnn_race(Arguments /*arguments*/) {
    return !at::globalContext().deterministicCuDNN();
}

bool is_transposed(Arguments arguments) {
    return arguments[6].toBool() && lets_cudnn_race(arguments);
}

bool takes_maxima(Arguments arguments) {
    return arguments[8].toInt() == embedding_bag_max_mode;
}

bool has_weights(Arguments arguments) {
    return optional_tensor(arguments[1]).defined();
}

/// Which of several equal values gives its index is left open.
bool returns_indices(Arguments arguments) {
    return arguments.size() > 2;
}

bool reduces_losses(Arguments arguments) {
    return arguments[3].toInt() != at::Reduction::None;
}

/// CUDA adds atomically only where a small table gets many indices. In doubt, a table is small if
/// it has fewer rows than the largest GPUs have room for blocks.
bool crowds_a_small_table(Arguments arguments) {
    constexpr std::int64_t indices_in_a_piece = 10;
    constexpr std::int64_t most_without_sorting = 3072;
    constexpr std::int64_t most_blocks = 1024;
    const std::int64_t indices = arguments[1].toTensor().numel();
    const std::int64_t rows = std::min(indices, arguments[2].toInt());
    const bool sorts = indices > most_without_sorting || arguments[4].toBool();
    return sorts && rows < most_blocks && indices / indices_in_a_piece + rows > 4 * rows;
}

/// Under PyTorch's deterministic flag, newer releases compute these ops on CUDA from other ops.
bool is_not_decomposed(Arguments /*arguments*/) {
    return TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR < 214 ||
           !at::globalContext().deterministicAlgorithms();
}

bool reduces_without_a_fixed_order(Arguments arguments) {
    // For a product, PyTorch has no deterministic kernel.
    return reduces_at_repeated_index(arguments) &&
           (arguments[4].toStringRef() == "prod" || !at::globalContext().deterministicAlgorithms());
}

bool is_sparse(Arguments arguments) {
    return arguments[0].toTensor().is_sparse();
}

}  // namespace

const CudaRace* find_cuda_race(std::string_view op) {
    constexpr bool is_fixable = true;
    static const std::map<std::string_view, CudaRace> races{
        {"aten::_adaptive_avg_pool2d_backward", {always}},
        {"aten::_adaptive_avg_pool3d_backward", {always}},
        {"aten::_ctc_loss_backward", {always}},
        {"aten::_embedding_bag_backward", {takes_maxima}},
        {"aten::_scaled_dot_product_flash_attention_for_cpu_backward", {always, is_fixable}},
        {"aten::_upsample_bicubic2d_aa_backward", {always}},
        {"aten::_upsample_bilinear2d_aa_backward", {always}},
        {"aten::adaptive_max_pool2d_backward", {always}},
        {"aten::adaptive_max_pool3d_backward", {always}},
        {"aten::avg_pool3d_backward", {always}},
        {"aten::bincount", {has_weights}},
        {"aten::bmm", {is_sparse, is_fixable}},
        {"aten::convolution", {is_transposed, is_fixable}},
        {"aten::convolution_backward", {lets_cudnn_race, is_fixable}},
        {"aten::cumsum", {scans_one_long_line, is_fixable}},
        {"aten::embedding_dense_backward", {crowds_a_small_table, is_fixable}},
        {"aten::fractional_max_pool2d_backward", {always}},
        {"aten::fractional_max_pool3d_backward", {always}},
        {"aten::grid_sampler_2d_backward", {always}},
        {"aten::grid_sampler_3d_backward", {always}},
        {"aten::histc", {sums_floats}},
        {"aten::index_add", {adds_at_repeated_index, is_fixable}},
        {"aten::index_copy", {has_repeated_index, is_fixable}},
        {"aten::index_put", {overwrites_by_index, is_fixable}},
        {"aten::index_reduce", {reduces_at_repeated_index}},
        {"aten::kthvalue", {always}},
        {"aten::max_pool3d_with_indices_backward", {is_not_decomposed}},
        {"aten::max_unpool2d", {always}},
        {"aten::max_unpool3d", {always}},
        {"aten::median", {returns_indices}},
        {"aten::nanmedian", {returns_indices}},
        {"aten::nll_loss2d_forward", {reduces_losses}},
        {"aten::put", {puts_at_repeated_index}},
        {"aten::reflection_pad1d_backward", {always}},
        {"aten::reflection_pad2d_backward", {always, is_fixable}},
        {"aten::reflection_pad3d_backward", {always}},
        {"aten::replication_pad1d_backward", {always, is_fixable}},
        {"aten::replication_pad2d_backward", {always, is_fixable}},
        {"aten::replication_pad3d_backward", {always, is_fixable}},
        {"aten::scatter", {scatters_different_values, is_fixable}},
        {"aten::scatter_add", {adds_at_repeated_index, is_fixable}},
        {"aten::scatter_reduce", {reduces_without_a_fixed_order}},
        {"aten::upsample_bicubic2d_backward", {always}},
        {"aten::upsample_bilinear2d_backward", {always, is_fixable}},
        {"aten::upsample_linear1d_backward", {always}},
        {"aten::upsample_trilinear3d_backward", {is_not_decomposed}},
        {"torchvision::_deform_conv2d_backward", {always}},
        {"torchvision::_ps_roi_align_backward", {always}},
        {"torchvision::_ps_roi_pool_backward", {always}},
        {"torchvision::_roi_align_backward", {always, is_fixable}},
        {"torchvision::_roi_pool_backward", {always}},
    };
    if (const SwitchableOp* const known = find_switchable_op(op)) {
        op = known->name;
    }
    op.remove_suffix(op.ends_with('_') ? 1 : 0);  // An in-place form races as its op does.
    const auto found = races.find(op);
    return found == races.end() ? nullptr : &found->second;
}

}  // namespace twinrun::probe
