#pragma once

// The groups that hold what was found by running a session's program again. A session may lack
// them.

#include <span>

#include "core/session/hdf5_group.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Makes a group, in the place of any earlier one, that holds a report and its checksum.
hdf5::Group create_report_group(const hdf5::Group& root, const std::string& name,
                                const std::string& json);

/// Empty if there is no such group.
std::string read_report_of(const hdf5::Group& root, const std::string& name);

void write_other_runs(const hdf5::Group& root, const OtherRuns& others);
OtherRuns read_other_runs(const hdf5::Group& root);

void write_explanation(const hdf5::Group& root, const std::string& json,
                       std::span<const Tensor> inputs);
std::string read_explanation(const hdf5::Group& root);
std::vector<Tensor> read_replayed_inputs(const hdf5::Group& root);

}  // namespace twinrun
