#pragma once

#include <span>

#include "core/session/hdf5_group.h"
#include "core/trace/distance_grid.h"

namespace twinrun {

/// The layers' distances at one level of detail: three matrices of rows × layers, and a digest for
/// each row. A layer that appears late widens them.
class DistanceMatrices {
public:
    /// Each level merges this many rows of the one before it.
    static constexpr std::int64_t coarsening = 4;

    /// `layers` is the session's group of that name. Level 0 has a row for each step. `width` is
    /// the expected number of layers, which decides the shape of the chunks.
    static DistanceMatrices create(const hdf5::Group& layers, int level, std::size_t width);
    static DistanceMatrices open(const hdf5::Group& layers, int level);
    static bool exists(const hdf5::Group& layers, int level);

    [[nodiscard]] std::int64_t rows() const { return static_cast<std::int64_t>(digests_.count()); }

    void append(std::span<const CellRow> rows) const;
    [[nodiscard]] std::vector<CellRow> read(std::int64_t first, std::int64_t count) const;

private:
    /// `get(path, type, chunk)` creates or opens a dataset.
    DistanceMatrices(int level, const hdf5::Shape& chunk, const auto& get);

    hdf5::Dataset measures_;
    hdf5::Dataset absolutes_;
    hdf5::Dataset relatives_;
    hdf5::Dataset digests_;
};

}  // namespace twinrun
