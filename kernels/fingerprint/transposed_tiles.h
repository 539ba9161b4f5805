#pragma once

#include <optional>
#include <vector>

#include "kernels/fingerprint/fingerprint_vectors.h"

namespace twinrun::kernels {

/// Cuts a transposed or channels-last view into tiles that fit the cache, and copies those into
/// logical order a square of cache lines at a time. Element by element, that takes ten times as
/// long.
///
/// The view is taken as a matrix. Its last dimension gives the columns, and all others the rows.
class TransposedTiles {
public:
    /// Empty unless neighbouring rows are neighbours in memory.
    static std::optional<TransposedTiles> of(const StridedView& view);

    [[nodiscard]] std::int64_t count() const;

    /// The runs lie in a buffer of this thread's, until it copies another tile.
    [[nodiscard]] std::vector<Run> copy(std::int64_t tile, InstructionSet instructions) const;

private:
    explicit TransposedTiles(const StridedView& view);

    StridedView view_;
    std::int64_t columns_;
    std::int64_t rows_;
    std::int64_t tile_columns_;
    std::int64_t tile_rows_;
};

}  // namespace twinrun::kernels
