#pragma once

#include "core/session/layout.h"
#include "core/trace/distance_grid.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Reads any part of how a session's two runs compare, and checks it against its digest.
class ComparisonReader {
public:
    explicit ComparisonReader(hdf5::Group group);

    [[nodiscard]] ComparisonOverview overview() const;

    /// For run A's step, without its distances. Empty if run B has no such step.
    [[nodiscard]] std::optional<StepComparison> step(StepIndex step) const;

    /// At the finest level at which these steps of run A fit in a few thousand rows.
    [[nodiscard]] DistanceGrid distances(StepRange steps) const;

private:
    [[nodiscard]] layout::PairRow pair_at(std::uint64_t row) const;

    hdf5::Group group_;
    hdf5::Group layers_;
    MissingFields missing_;
    hdf5::Table pairs_;
    hdf5::Table marks_;
    std::vector<LayerKey> keys_;
    StepIndex first_step_ = 0;
};

}  // namespace twinrun
