#include "core/probe/switch/adapters/adapters.h"

#include <map>

#include "core/plan/switchable_ops.h"

namespace twinrun::probe {

Adapter find_adapter(std::string_view op) {
    const Adapter linear{std::bind_front(interpolation_backward, kernels::Filter::linear)};
    const Adapter cubic{std::bind_front(interpolation_backward, kernels::Filter::cubic)};
    const Adapter reflection{std::bind_front(padding_backward, kernels::Border::reflect)};
    const Adapter replication{std::bind_front(padding_backward, kernels::Border::replicate)};
    static const std::map<std::string_view, Adapter> adapters{
        {"aten::upsample_linear1d_backward", linear},
        {"aten::upsample_bilinear2d_backward", linear},
        {"aten::upsample_trilinear3d_backward", linear},
        {"aten::upsample_bicubic2d_backward", cubic},
        {"aten::reflection_pad1d_backward", reflection},
        {"aten::reflection_pad2d_backward", reflection},
        {"aten::reflection_pad3d_backward", reflection},
        {"aten::replication_pad1d_backward", replication},
        {"aten::replication_pad2d_backward", replication},
        {"aten::replication_pad3d_backward", replication},
        {"aten::_adaptive_avg_pool2d_backward", {adaptive_avg_pool2d_backward}},
        {"aten::_adaptive_avg_pool3d_backward", {adaptive_avg_pool3d_backward}},
        {"aten::avg_pool3d_backward", {avg_pool3d_backward}},
        {"aten::convolution", {transposed_convolution}},
        {"aten::max_unpool2d", {max_unpool, contested_by_max_unpool, writers_of_max_unpool}},
        {"aten::max_unpool3d", {max_unpool, contested_by_max_unpool, writers_of_max_unpool}},
        {"aten::adaptive_max_pool2d_backward", {std::bind_front(adaptive_max_pool_backward, 2)}},
        {"aten::adaptive_max_pool3d_backward", {std::bind_front(adaptive_max_pool_backward, 3)}},
        {"aten::index_add", {index_add}},
        {"aten::scatter_add", {scatter_add}},
        {"aten::index_put", {index_put, contested_by_index_put, writers_of_index_put}},
        {"aten::grid_sampler_2d_backward", {grid_sampler_2d_backward}},
        {"aten::cudnn_grid_sampler_backward", {cudnn_grid_sampler_backward}},
        {"aten::nll_loss2d_forward", {nll_loss2d_forward}},
        {"aten::_upsample_bilinear2d_aa_backward",
         {std::bind_front(antialiased_backward, kernels::Filter::linear)}},
        {"aten::_upsample_bicubic2d_aa_backward",
         {std::bind_front(antialiased_backward, kernels::Filter::cubic)}},
        {"aten::scatter_reduce", {scatter_reduce}},
        {"aten::_embedding_bag_backward", {embedding_bag_backward}},
        {"aten::_ctc_loss_backward", {ctc_loss_backward}},
        {"aten::cumsum", {cumsum}},
        {"torchvision::_roi_align_backward", {roi_align_backward}},
    };
    // A variant shares its op's adapter, unless its arguments need one of their own.
    auto found = adapters.find(op);
    if (const SwitchableOp* known = find_switchable_op(op);
        known != nullptr && found == adapters.end()) {
        found = adapters.find(known->name);
    }
    return found == adapters.end() ? Adapter{} : found->second;
}

}  // namespace twinrun::probe
