#pragma once

// The group that holds a judgement up to rounding. A session may lack it.

#include "core/session/hdf5_group.h"
#include "core/trace/floors.h"

namespace twinrun {

void write_rounding(const hdf5::Group& root, const StoredRounding& rounding);
std::optional<StoredRounding> read_rounding(const hdf5::Group& root);

}  // namespace twinrun
