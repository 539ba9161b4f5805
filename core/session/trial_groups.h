#pragma once

// The groups that hold what was found by running a session's program again.

#include "core/session/hdf5_group.h"
#include "core/trace/overview.h"

namespace twinrun {

void write_trial_groups(const hdf5::Group& root, const StoredTrials& trials);

/// Leaves out the tensors, which the two functions below read.
StoredTrials read_trial_groups(const hdf5::Group& root);
std::vector<Tensor> read_replayed_inputs(const hdf5::Group& root);
std::optional<KeptTensor> read_kept_layer(const hdf5::Group& root, Side run, std::size_t record);

}  // namespace twinrun
