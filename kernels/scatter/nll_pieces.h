#pragma once

// On CUDA, each thread block of the spatial nll_loss makes one sum of losses and one of class
// weights, and these "pieces" race to be added. A sample's pixels are dealt to its blocks in tiles
// of 1,024, and it has one block for every 128 tiles, but at least one.
//
// Summation order within a piece: runs of 128 pixels left to right, then those runs in order, in
// float32 (float64 for float64).

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"

namespace twinrun::kernels {

/// All arrays are contiguous.
struct SpatialLoss {
    const void* log_probabilities;  ///< samples × classes × pixels
    const std::int64_t* targets;
    const void* class_weights;  ///< If null, every class has weight 1.
    std::int64_t samples;
    std::int64_t classes;
    std::int64_t pixels;
    std::int64_t ignored_target;

    static constexpr std::int64_t run_size = 128;
    static constexpr std::int64_t runs_a_tile = 8;

    [[nodiscard]] std::int64_t runs_a_sample() const { return ceil_div(pixels, run_size); }

    [[nodiscard]] std::int64_t pieces_a_sample() const {
        const std::int64_t blocks = ceil_div(pixels, run_size * runs_a_tile) / 128;
        return blocks > 0 ? blocks : 1;
    }
};

template <class Real>
struct LossPiece {
    Real loss;
    Real weight;
    Real strays;  ///< Counts the targets that are neither a valid class nor ignored.
};

/// Writes a LossPiece<Wide<T>> for each piece of each sample.
void sum_loss_pieces(const Executor& executor, ElementType type, const SpatialLoss& loss,
                     void* pieces);

template <class T>
struct SumLossRuns {
    SpatialLoss in;
    LossPiece<Wide<T>>* runs;

    void operator()(std::int64_t run) const {
        const std::int64_t sample = run / in.runs_a_sample();
        const std::int64_t first = run % in.runs_a_sample() * SpatialLoss::run_size;
        const T* const scores =
            static_cast<const T*>(in.log_probabilities) + sample * in.classes * in.pixels;
        LossPiece<Wide<T>> sum{};
        for (std::int64_t pixel = first; pixel < first + SpatialLoss::run_size && pixel < in.pixels;
             ++pixel) {
            const std::int64_t target = in.targets[sample * in.pixels + pixel];
            if (target == in.ignored_target) {
                continue;
            }
            if (target < 0 || target >= in.classes) {
                sum.strays += 1;
            } else {
                const Wide<T> weight = in.class_weights == nullptr
                                           ? 1
                                           : widen(static_cast<const T*>(in.class_weights)[target]);
                sum.loss -= weight * widen(scores[target * in.pixels + pixel]);
                sum.weight += weight;
            }
        }
        runs[run] = sum;
    }
};

template <class T>
struct SumLossPieces {
    SpatialLoss in;
    const LossPiece<Wide<T>>* runs;
    LossPiece<Wide<T>>* pieces;

    void operator()(std::int64_t piece) const {
        constexpr std::int64_t tile = SpatialLoss::runs_a_tile;
        const std::int64_t count = in.runs_a_sample();
        const auto* const of_sample = runs + piece / in.pieces_a_sample() * count;
        LossPiece<Wide<T>> sum{};
        for (std::int64_t first = piece % in.pieces_a_sample() * tile; first < count;
             first += in.pieces_a_sample() * tile) {
            for (std::int64_t run = first; run < first + tile && run < count; ++run) {
                sum.loss += of_sample[run].loss;
                sum.weight += of_sample[run].weight;
                sum.strays += of_sample[run].strays;
            }
        }
        pieces[piece] = sum;
    }
};

}  // namespace twinrun::kernels
