#include "core/plan/switchable_ops.h"

#include <algorithm>

namespace twinrun {

const std::vector<SwitchableOp>& switchable_ops() {
    static const std::vector<SwitchableOp> ops{
        {"aten::upsample_linear1d_backward", "linear upsampling"},
        {"aten::upsample_bilinear2d_backward", "bilinear upsampling"},
        {"aten::upsample_bicubic2d_backward", "bicubic upsampling"},
        {"aten::upsample_trilinear3d_backward", "trilinear upsampling"},
        {"aten::reflection_pad1d_backward", "reflection padding"},
        {"aten::reflection_pad2d_backward", "reflection padding"},
        {"aten::reflection_pad3d_backward", "reflection padding"},
        {"aten::replication_pad1d_backward", "replication padding"},
        {"aten::replication_pad2d_backward", "replication padding"},
        {"aten::replication_pad3d_backward", "replication padding"},
        {"aten::_adaptive_avg_pool2d_backward", "adaptive average pooling"},
        {"aten::_adaptive_avg_pool3d_backward",
         "adaptive average pooling",
         {"aten::adaptive_avg_pool3d_backward"}},
        {"aten::avg_pool3d_backward", "average pooling"},
        {"aten::convolution", "convolution"},
        {"aten::max_unpool2d", "max unpooling"},
        {"aten::max_unpool3d", "max unpooling"},
        {"aten::adaptive_max_pool2d_backward", "adaptive max pooling"},
        {"aten::adaptive_max_pool3d_backward", "adaptive max pooling"},
        {"aten::grid_sampler_2d_backward", "grid sampling", {"aten::cudnn_grid_sampler_backward"}},
        {"aten::index_add", "index_add", {"aten::index_add_"}},
        {"aten::scatter_add", "scatter_add", {"aten::scatter_add_"}},
        {"aten::index_put",
         "index_put",
         {"aten::index_put_", "aten::_index_put_impl_", "aten::_unsafe_index_put"}},
        {"aten::nll_loss2d_forward", "spatial nll_loss"},
        {"aten::_upsample_bilinear2d_aa_backward", "antialiased bilinear resizing"},
        {"aten::_upsample_bicubic2d_aa_backward", "antialiased bicubic resizing"},
        {"aten::scatter_reduce", "scatter_reduce", {"aten::scatter_reduce_"}},
        {"aten::_embedding_bag_backward", "embedding_bag"},
        {"aten::_ctc_loss_backward", "CTC loss"},
        {"aten::cumsum", "cumsum", {"aten::cumsum_"}},
        {"torchvision::_roi_align_backward", "roi_align"},
    };
    return ops;
}

const SwitchableOp* find_switchable_op(std::string_view name) {
    for (const SwitchableOp& op : switchable_ops()) {
        if (op.name == name || std::ranges::count(op.variants, name) > 0) {
            return &op;
        }
    }
    return nullptr;
}

const std::vector<std::string>& delegated_ops() {
    // From the documentation of torch.use_deterministic_algorithms and of cuDNN.
    static const std::vector<std::string> ops{
        "aten::convolution",
        "aten::convolution_backward",
        std::string(cudnn_attention_backward),
        "aten::_scaled_dot_product_efficient_attention_backward",
        "aten::_scaled_dot_product_flash_attention_backward",
        // Jagged tensors, packed batches and CausalBias call these three directly.
        std::string(cudnn_packed_attention_backward),
        "aten::_efficient_attention_backward",
        "aten::_flash_attention_backward",
        "aten::_ctc_loss_backward",
        "aten::_embedding_bag_backward",
        "aten::_upsample_bicubic2d_aa_backward",
        "aten::_upsample_bilinear2d_aa_backward",
        "aten::bincount",
        "aten::cumsum",
        "aten::cumsum_",
        "aten::embedding_dense_backward",
        "aten::fractional_max_pool2d_backward",
        "aten::fractional_max_pool3d_backward",
        "aten::grid_sampler_3d_backward",
        "aten::histc",
        "aten::index_copy",
        "aten::index_copy_",
        "aten::index_reduce",
        "aten::index_reduce_",
        "aten::max_pool3d_with_indices_backward",
        "aten::median",
        "aten::put",
        "aten::put_",
        "aten::scatter",
        "aten::scatter_",
        "aten::scatter_reduce",
        "aten::scatter_reduce_",
    };
    return ops;
}

bool is_delegated_op(std::string_view name) {
    return std::ranges::count(delegated_ops(), name) > 0;
}

std::string switch_name(std::string_view op) {
    const SwitchableOp* const switchable = find_switchable_op(op);
    return switchable != nullptr ? switchable->name : std::string(is_delegated_op(op) ? op : "");
}

}  // namespace twinrun
