#pragma once

// The files of `torch.save`, and plain pickles.

#include "core/tensors/checkpoints/stored_tensor.h"
#include "core/tensors/checkpoints/zip_archive.h"

namespace twinrun {

/// The format since PyTorch 1.6. Empty if the archive has no data.pkl.
std::optional<StoredTensors> list_torch_archive(const std::vector<ZipMember>& members,
                                                const std::string& file);

/// The older format, or what `pickle.dump` wrote.
StoredTensors list_pickle_file(const std::filesystem::path& path);

}  // namespace twinrun
