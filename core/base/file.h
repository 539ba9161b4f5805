#pragma once

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "core/base/error.h"

namespace twinrun {

struct CloseFile {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using File = std::unique_ptr<std::FILE, CloseFile>;

/// `mode` is that of fopen. Programs started later do not inherit the file.
inline File open_file(const std::filesystem::path& path, const std::string& mode) {
    File file(std::fopen(path.c_str(), (mode + "e").c_str()));
    if (!file) {
        throw cannot("open", path, describe_errno());
    }
    return file;
}

/// Flushes and syncs; on failure it sets errno. NFS may report a full quota only at this point, and
/// only on the descriptor that did the writing.
inline bool reaches_the_disk(const File& file) {
    return std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
}

}  // namespace twinrun
