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

/// The same for an archive that is a part of a file. It is open only while a member is being read,
/// since one file may hold thousands. The caller has checked that the file has that part.
std::vector<ZipMember> zip_members(const std::filesystem::path& path, std::uint64_t offset,
                                   std::uint64_t size);

}  // namespace twinrun
