#pragma once

// What a control run shows: how far rounding alone carries each tensor of the run that it copies.

#include <span>

#include "core/trace/run.h"

namespace twinrun {

/// Both distances are absolute. They are negative if no control has the layer.
struct ControlDistance {
    float total = -1;
    float added = -1;  ///< For a weight: the part that this step's update has added.

    [[nodiscard]] bool is_known() const { return total >= 0; }
};

struct Control {
    Side run = Side::a;
    /// It was far from its run at once, or got other random inputs, as when the program is not
    /// seeded. It has no steps from there on.
    bool is_wild = false;
    /// For each of the run's first steps, a distance for each of `with_read_outs(step).layers`.
    std::vector<std::vector<ControlDistance>> steps;
};

/// Reads both until either ends, or until they are too far apart to show anything more.
Control measure_control(Side side, RunSource& run, RunSource& control);

/// In a run that does not train, what the program prints or saves is its result. This adds those
/// tensors to the step's layers.
Step with_read_outs(Step step);

}  // namespace twinrun
