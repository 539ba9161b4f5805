#include "core/probe/portable/exact_ops.h"

#include <set>

#include "core/base/text.h"

namespace twinrun::probe::portable {
namespace {

bool is_among(std::string_view name, std::string_view names) {
    return std::ranges::count(split(names, ' '), name) > 0;
}

const std::set<std::string, std::less<>>& exact_names() {
    static const auto& names = *new auto([] {
        const std::vector<std::string> words = split(
            // They only allocate, move or convert values.
            "_chunk_cat _cudnn_rnn_flatten_weight _local_scalar_dense _pin_memory _stack "
            "as_strided "
            "cat channel_shuffle clone complex conj_physical copy empty eye fill flip gather "
            "im2col "
            "index index_fill index_select masked_fill masked_scatter masked_select narrow_copy "
            "native_channel_shuffle pixel_shuffle pixel_unshuffle record_stream reflection_pad1d "
            "reflection_pad2d "
            "reflection_pad3d repeat_interleave replication_pad1d replication_pad2d "
            "replication_pad3d resize roll set split_with_sizes_copy take tril triu zero "
            // They only compare or choose. Where values tie, PyTorch takes the first.
            "_assert_async _cummax_helper _cummin_helper _fused_sdp_choice _unique _unique2 "
            "adaptive_max_pool2d adaptive_max_pool3d all any argmax argmin bucketize count_nonzero "
            "eq equal ge gt hardshrink hardshrink_backward hardtanh_backward heaviside is_pinned "
            "is_set_to isin isnan isneginf isposinf le logical_and logical_not logical_or "
            "logical_xor lt max_pool2d_with_indices max_pool3d_with_indices nan_to_num ne nonzero "
            "nonzero_static searchsorted signbit softshrink_backward threshold threshold_backward "
            "unique_consecutive unique_dim unique_dim_consecutive where "
            // Their results need no rounding.
            "ceil copysign floor frexp neg nextafter trunc "
            // Each result is one multiplication in float32, which IEEE 754 defines.
            "_amp_foreach_non_finite_check_and_unscale _amp_update_scale",
            ' ');
        return std::set<std::string, std::less<>>(words.begin(), words.end());
    }());
    return names;
}

bool returns_a_view(const c10::FunctionSchema& schema) {
    return std::ranges::any_of(schema.returns(), [](const c10::Argument& result) {
        return result.alias_info() != nullptr && !result.alias_info()->isWrite();
    });
}

}  // namespace

std::string_view base_name(std::string_view op) {
    op.remove_prefix(op.starts_with("aten::") ? 6 : 0);
    op.remove_suffix(op.ends_with('_') && !op.ends_with("__") ? 1 : 0);
    return op;
}

bool is_exact(const c10::FunctionSchema& schema) {
    const std::string_view name = schema.name();
    if (name.starts_with("aten::")) {
        return returns_a_view(schema) || exact_names().contains(base_name(name));
    }
    // These move values between ranks. The order of a sum over more than two lies outside twinrun.
    return is_among(name.substr(0, name.find("::")),
                    "c10d _c10d_functional _c10d_functional_autograd _dtensor fsdp");
}

bool may_be_made_of_parts(const c10::FunctionSchema& schema) {
    const std::string_view name = schema.name();
    // Another library's composite kernel may be any code at all, and these call a kernel directly.
    return (name.starts_with("aten::") || name.starts_with("prims::")) &&
           !is_among(base_name(name),
                     "_grid_sampler_2d_cpu_fallback _grid_sampler_2d_cpu_fallback_backward "
                     "_nnpack_spatial_convolution mkldnn_convolution");
}

bool is_exact_on_integers(const c10::FunctionSchema& schema) {
    // Among equal values, these may pick another index on each device.
    return !is_among(base_name(schema.name()), "kthvalue median mode nanmedian");
}

}  // namespace twinrun::probe::portable
