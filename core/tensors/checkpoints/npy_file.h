#pragma once

#include "core/tensors/checkpoints/stored_tensor.h"
#include "core/tensors/checkpoints/zip_archive.h"

namespace twinrun {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct ElementType {
    std::string name;
    ElementBytes bytes;
};

/// The descriptor is as in "<f4", "|S12" or "<M8[ns]". Empty for objects, and what is unknown.
std::optional<ElementType> numpy_type(std::string_view descriptor);

/// The tensor's name is left empty. `description` names the source in error messages.
StoredTensor list_npy(const ByteSource& source, const std::string& description);

StoredTensors list_npz(const std::vector<ZipMember>& members, const std::string& file);

}  // namespace twinrun
