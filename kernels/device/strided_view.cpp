#include "kernels/device/strided_view.h"

#include <stdexcept>

namespace twinrun::kernels {

void StridedView::add_dimension(std::int64_t size, std::int64_t stride) {
    if (size == 1) {
        return;
    }
    if (rank > 0 && strides[rank - 1] == size * stride) {
        sizes[rank - 1] *= size;
        strides[rank - 1] = stride;
        return;
    }
    if (rank == max_rank) {
        throw std::length_error("A view has more dimensions than the kernels can walk.");
    }
    sizes[rank] = size;
    strides[rank] = stride;
    ++rank;
}

std::int64_t StridedView::count() const {
    std::int64_t product = 1;
    for (int dimension = 0; dimension < rank; ++dimension) {
        product *= sizes[dimension];
    }
    return product;
}

StridedView contiguous_view(const void* data, ElementType type, std::int64_t count) {
    StridedView view{.data = data, .type = type};
    view.add_dimension(count, 1);
    return view;
}

}  // namespace twinrun::kernels
