#pragma once

// The group `closer_look`, which a session may lack.

#include <span>

#include "core/session/hdf5_group.h"
#include "core/trace/kept_tensor.h"

namespace twinrun {

void write_closer_look(const hdf5::Group& root, const std::string& json,
                       std::span<const KeptTensor> tensors);

/// Its JSON, or an empty text.
std::string read_closer_look(const hdf5::Group& root);

std::optional<KeptTensor> read_kept_layer(const hdf5::Group& root, Side run, std::size_t record);

}  // namespace twinrun
