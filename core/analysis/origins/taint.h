#pragma once

#include <memory>

#include "core/analysis/origins/origin_ledger.h"

namespace twinrun {

struct Exchange;

/// What is known of why a buffer's values may differ between the runs.
struct Taint {
    bool of_model = false;  ///< A layer's tensor, or computed from one.
    bool differs = false;   ///< Recorded ops wrote different values to it.
    bool scratch = false;
    /// Tensors that both runs agree on went into the difference, so it is more than a measurement.
    bool has_met_data = false;
    bool is_seed = false;  ///< It matters only through the generator that it seeds.
    Suspects suspects;
    /// The collective that last wrote it. Such an op returns before it is done, so its result is
    /// first seen as another op's input.
    std::shared_ptr<Exchange> exchange;
};

/// One collective, and what all ranks together put into it.
struct Exchange {
    OpRecord op;
    Taint inputs;
};

}  // namespace twinrun
