#pragma once

// The group with the results of `--allow rounding`. A session may lack it.

#include "core/session/hdf5_group.h"
#include "core/trace/floors.h"

namespace twinrun {

void write_rounding(const hdf5::Group& root, const StoredRounding& rounding);
std::optional<StoredRounding> read_rounding(const hdf5::Group& root);

}  // namespace twinrun
