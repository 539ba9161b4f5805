#pragma once

// Measures how far apart two runs' records of one layer are, however each run has cut it up.

#include "core/analysis/rounding/run_step.h"
#include "core/trace/distance.h"

namespace twinrun {

enum class Fit : std::uint8_t {
    in_place,  ///< Element by element.
    /// The same elements in any order or pieces: micro-batches, shards, fused or transposed
    /// tensors. Both runs' values are sorted, which brings them as close as any order can.
    sorted,
    by_norm,      ///< The same without stored tensors. Norms are no further apart than tensors.
    shared_rows,  ///< The part that a smaller batch has in common with a larger one.
    pooled        ///< One run's pieces, added up or averaged.
};

struct TensorPair {
    /// Its key in run A or, if that has no piece, in run B.
    [[nodiscard]] const LayerKey& key() const {
        return (pieces[0].empty() ? pieces[1] : pieces[0]).front()->record->key;
    }
    [[nodiscard]] double relative() const;

    std::array<Pieces, 2> pieces;
    Fit fit = Fit::in_place;
    double scale = 1;  ///< Run B's values were divided by it.
    /// It is not known that these should agree. If they do not, they are left unpaired.
    bool is_a_guess = false;

    Measure measure = Measure::none;
    double distance = 0;
    double norm = 0;  ///< The larger of the two.
    double elements = 0;
    double epsilon = 0;       ///< Of the coarser type.
    ControlDistance control;  ///< The larger of the two runs', at the size of `norm`.
};

struct PairingHints {
    double scale = 1;
    bool is_rearranged = false;  ///< Even pieces of one shape are not compared in place.
};

/// One pair for each call or rank that the runs have in common, or one for all pieces together.
/// Empty if they fit in no way. A run without pieces counts as zeros.
std::vector<TensorPair> pair_pieces(const Pieces& a, const Pieces& b, PairingHints hints = {});

/// Compares the sums of the losses, for runs that split a batch in different ways.
TensorPair pair_loss_sums(const Pieces& a, const Pieces& b, double scale);

double elements_in(const Pieces& pieces);

/// Whether both have the same calls on the same ranks.
bool are_split_alike(const Pieces& a, const Pieces& b);

}  // namespace twinrun
