#include "kernels/fingerprint/cuda/view_pieces.h"

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>

namespace twinrun::kernels::cuda {
namespace {

struct Axis {
    std::int64_t size = 1;
    std::int64_t stride = 0;
    std::int64_t index_step = 0;
};

/// Sorts the axes by stride, smallest first. An expanded axis only repeats memory, so it goes last.
std::vector<Axis> axes_in_memory_order(const StridedView& view) {
    std::vector<Axis> axes;
    axes.reserve(StridedView::max_rank);
    std::int64_t index_step = 1;
    for (int dimension = view.rank - 1; dimension >= 0; --dimension) {
        axes.push_back({view.sizes[dimension], view.strides[dimension], index_step});
        index_step *= view.sizes[dimension];
    }
    std::ranges::sort(axes, {}, [](const Axis& axis) {
        return std::tuple(axis.stride == 0, axis.stride, axis.index_step);
    });
    axes.resize(std::max<std::size_t>(axes.size(), 1));
    return axes;
}

bool is_made_of_vectors(const void* data, std::span<const Axis> axes, std::int64_t width) {
    return std::bit_cast<std::uintptr_t>(data) % vector_bytes == 0 && axes[0].stride == 1 &&
           axes[0].size % width == 0 && std::ranges::all_of(axes.subspan(1), [&](const Axis& axis) {
               return axis.stride % width == 0;
           });
}

/// Granlund and Montgomery's division by an invariant integer, for dividends below 2^31.
WalkDimension dividing_by(std::uint64_t size) {
    const auto shift = static_cast<std::uint32_t>(std::bit_width(size - 1));
    return {static_cast<std::uint32_t>((((std::uint64_t{1} << shift) - size) << 32) / size + 1),
            shift};
}

ViewPiece piece_of(const StridedView& view, std::int64_t first_index) {
    std::vector<Axis> axes = axes_in_memory_order(view);
    const std::int64_t width = vector_bytes / size_of(view.type);
    const bool loads_vectors = is_made_of_vectors(view.data, axes, width);
    ViewPiece piece{
        {.data = view.data,
         .first_index = first_index,
         .loads = static_cast<std::uint32_t>(view.count() / (loads_vectors ? width : 1)),
         .index_step = static_cast<std::uint32_t>(axes[0].index_step),
         .rank = static_cast<std::uint8_t>(axes.size()),
         .type = view.type,
         .loads_vectors = loads_vectors}};
    if (loads_vectors) {
        axes[0] = {axes[0].size / width, width, axes[0].index_step * width};
        for (Axis& axis : axes) {
            axis.stride /= width;
        }
    }
    Axis inner;
    for (std::size_t at = 0; at < axes.size(); inner = axes[at++]) {
        WalkDimension& dimension = piece.dimensions[at] = dividing_by(inner.size);
        dimension.offset_step =
            static_cast<std::uint32_t>(axes[at].stride - inner.size * inner.stride);
        dimension.index_step =
            static_cast<std::uint32_t>(axes[at].index_step - inner.size * inner.index_step);
    }
    return piece;
}

/// A part of a view, and the logical index at which it starts.
using Part = std::pair<StridedView, std::int64_t>;

/// Where to cut the outermost dimension, or 0 if the part can be one job.
std::int64_t place_to_cut(const Part& part) {
    const auto& [view, first_index] = part;
    const std::int64_t count = view.count();
    constexpr std::int64_t most = 1 << 30;
    if (count > most || view.offset_of(count - 1) >= 4 * most ||
        first_index >> 32 != (first_index + count - 1) >> 32) {
        // Cut at a power of two, so that both parts of a contiguous tensor stay aligned.
        return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(view.sizes[0] - 1));
    }
    constexpr std::int64_t worth_vectors = 1024;
    if (!view.is_contiguous() || count < worth_vectors) {
        return 0;
    }
    const std::int64_t size = size_of(view.type);
    const auto head =
        static_cast<std::int64_t>(-std::bit_cast<std::uintptr_t>(view.data) % vector_bytes) / size;
    const std::int64_t tail = count % (vector_bytes / size);
    return head > 0 || tail == 0 ? head : count - tail;
}

Part slice_of(const Part& part, std::int64_t begin, std::int64_t end) {
    const auto& [view, first_index] = part;
    StridedView slice{
        static_cast<const std::byte*>(view.data) + begin * view.strides[0] * size_of(view.type),
        view.type};
    for (int dimension = 0; dimension < view.rank; ++dimension) {
        slice.add_dimension(dimension == 0 ? end - begin : view.sizes[dimension],
                            view.strides[dimension]);
    }
    return {slice, first_index + begin * (view.count() / view.sizes[0])};
}

}  // namespace

std::vector<ViewPiece> pieces_of(const StridedView& view) {
    std::vector<ViewPiece> pieces;
    std::vector<Part> waiting(view.count() > 0 ? 1 : 0, {view, 0});
    while (!waiting.empty()) {
        const Part part = waiting.back();
        waiting.pop_back();
        if (const std::int64_t cut = place_to_cut(part); cut > 0) {
            waiting.push_back(slice_of(part, cut, part.first.sizes[0]));
            waiting.push_back(slice_of(part, 0, cut));
        } else {
            pieces.push_back(piece_of(part.first, part.second));
        }
    }
    return pieces;
}

}  // namespace twinrun::kernels::cuda
