#pragma once

#include "core/session/distance_matrices.h"
#include "core/session/layout.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Writes the group that says how a session's two runs compare.
class ComparisonWriter {
public:
    explicit ComparisonWriter(hdf5::Group group);

    void add(const StepComparison& step);
    void finish(const ComparisonOverview& overview);

private:
    void flush();
    void write_coarser_levels() const;

    hdf5::Group group_;
    hdf5::Group layers_;
    hdf5::Table pairs_;
    hdf5::Table marks_;
    std::optional<DistanceMatrices> distances_;  ///< Made once the first rows show their width.
    RowMaker row_maker_;
    std::vector<CellRow> unwritten_distances_;
};

}  // namespace twinrun
