#pragma once

#include "core/session/layout.h"
#include "core/trace/overview.h"

namespace twinrun {

RunOverview read_run_overview(const hdf5::Group& run);

/// Reads one run's steps, and checks each against its digest.
class StepReader {
public:
    explicit StepReader(hdf5::Group run);

    [[nodiscard]] std::size_t size() const { return tables_["steps"].size(); }

    /// Loads a layer record's stored tensor only if `wants_tensor` returns true for it.
    [[nodiscard]] Step read(std::size_t row,
                            const std::function<bool(std::size_t record)>& wants_tensor) const;

private:
    class Links;

    hdf5::Group group_;
    MissingFields missing_;
    layout::TraceTables tables_;
    /// Each name, and what it has been parsed as so far.
    mutable std::vector<std::tuple<Symbol, Layout, LayerName>> names_;
};

}  // namespace twinrun
