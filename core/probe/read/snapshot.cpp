#include "core/probe/read/snapshot.h"

#include "core/base/checksum.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {

at::Tensor snapshot(const at::Tensor& tensor) {
    const ProbesOwnOps own_ops;
    return tensor.clone(c10::MemoryFormat::Contiguous);
}

std::shared_ptr<const Tensor> to_stored(const at::Tensor& snapshot) {
    const ProbesOwnOps own_ops;
    const at::Tensor on_host = snapshot.cpu();
    const auto* const bytes = static_cast<const std::byte*>(on_host.const_data_ptr());
    return std::make_shared<Tensor>(Tensor{
        dtype_of(on_host.scalar_type()), on_host.sizes().vec(), {bytes, bytes + on_host.nbytes()}});
}

at::Tensor walkable_copy(const at::Tensor& tensor) {
    const bool is_walkable =
        !tensor.is_conj() && !tensor.is_neg() && tensor.dim() < kernels::StridedView::max_rank;
    return is_walkable ? at::Tensor() : snapshot(tensor);
}

kernels::StridedView view_of(const at::Tensor& tensor) {
    const std::int64_t parts = tensor.is_complex() ? 2 : 1;
    const kernels::ElementType type = element_type_of(tensor.scalar_type());
    if (tensor.is_contiguous()) {
        return kernels::contiguous_view(tensor.const_data_ptr(), type, tensor.numel() * parts);
    }
    kernels::StridedView view{.data = tensor.const_data_ptr(), .type = type};
    for (std::int64_t dimension = 0; dimension < tensor.dim(); ++dimension) {
        view.add_dimension(tensor.size(dimension), tensor.stride(dimension) * parts);
    }
    view.add_dimension(parts, 1);
    return view;
}

std::uint64_t checksum_of_memory(const at::Tensor& tensor) {
    return checksum({static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes()});
}

}  // namespace twinrun::probe
