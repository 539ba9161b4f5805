#pragma once

#include <vector>

#include "core/tensors/checkpoints/byte_source.h"

namespace twinrun {

struct ZipMember {
    std::string name;
    ByteSource bytes;  ///< Reading them to their end checks the CRC.
    /// Quick to read in any order, unless they are compressed. PyTorch may write no CRC, and its
    /// own reader checks none.
    ByteSource unchecked_bytes;
};

/// Without the entries for folders. One archive's members must be read on one thread at a time.
std::vector<ZipMember> zip_members(const std::filesystem::path& path);

}  // namespace twinrun
