#pragma once

// The groups that hold what was found by running a session's program again. A session may lack
// them.

#include <span>

#include "core/session/hdf5_group.h"
#include "core/trace/overview.h"

namespace twinrun {

void write_other_runs(const hdf5::Group& root, const OtherRuns& others);
OtherRuns read_other_runs(const hdf5::Group& root);

void write_explanation(const hdf5::Group& root, const std::string& json,
                       std::span<const Tensor> inputs);
std::string read_explanation(const hdf5::Group& root);
std::vector<Tensor> read_replayed_inputs(const hdf5::Group& root);

}  // namespace twinrun
