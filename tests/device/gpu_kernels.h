#pragma once

// Every kernel that twinrun can launch on a GPU. The simulated GPU runs only these, and the check
// of the compiled code reads them all.

#include <type_traits>

#include "kernels/device/cuda/work_items.h"
#include "kernels/fingerprint/cuda/fingerprint_jobs.h"
#include "kernels/portable/cuda/product_tiles.h"
#include "kernels/portable/formula_functors.h"
#include "kernels/portable/sequences.h"
#include "kernels/scan/scan.h"
#include "kernels/scatter/box_taps.h"
#include "kernels/scatter/grid_taps.h"
#include "kernels/scatter/nll_pieces.h"
#include "kernels/scatter/scatter_functors.h"
#include "kernels/separable/separable_functors.h"

namespace twinrun::test {

template <template <class> class Functor, class... Elements>
void visit_work_items(const auto& visit) {
    (visit(std::type_identity<kernels::cuda::WorkItems<Functor<Elements>>>()), ...);
}

template <template <class> class... Functors>
void visit_floating_kernels(const auto& visit) {
    (visit_work_items<Functors, kernels::Float16, kernels::BFloat16, float, double>(visit), ...);
}

template <template <class> class... Functors>
void visit_wide_kernels(const auto& visit) {
    (visit_work_items<Functors, float, double>(visit), ...);
}

template <template <class> class... Functors>
void visit_bitwise_kernels(const auto& visit) {
    (visit_work_items<Functors, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(visit),
     ...);
}

/// Calls `visit` with a std::type_identity of each kernel's argument type.
void for_each_gpu_kernel(const auto& visit) {
    using namespace kernels;
    visit(std::type_identity<cuda::TakeHashes>());
    visit(std::type_identity<cuda::TakeSketches>());
    visit_floating_kernels<AddSegments, AddShuffledSegments, AtomicAddEntries, AtomicScatter,
                           ClearCells, DeterministicGather, FindBoxTaps, FindGridTaps,
                           GatherColumnSums, ScanTiles, ShuffledGather, SumChunks, SumColumns,
                           SumLossPieces, SumLossRuns, SumTiles>(visit);
    visit_bitwise_kernels<OverwriteBySegments, OverwriteRacing>(visit);

    using namespace portable;
    visit_wide_kernels<AddSpans, DrawNumbers, EvaluateElements, MultiplyElements, SumLanes>(visit);
    visit_work_items<DrawNumbers, std::int64_t>(visit);
    visit(std::type_identity<cuda::WorkItems<AccumulateLines>>());
    visit(std::type_identity<cuda::WorkItems<FoldLanes>>());
    visit(std::type_identity<cuda::MultiplyTiles<float, 4>>());
    visit(std::type_identity<cuda::MultiplyTiles<float, 8>>());
    visit(std::type_identity<cuda::MultiplyTiles<double, 4>>());
}

}  // namespace twinrun::test
