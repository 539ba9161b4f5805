#pragma once

#include "core/session/hdf5_group.h"
#include "core/trace/distance.h"

namespace twinrun {

void write_growth(const hdf5::Group& group, const std::string& path,
                  const std::vector<GrowthPoint>& growth);

std::vector<GrowthPoint> read_growth(const hdf5::Group& group, const std::string& path);

}  // namespace twinrun
