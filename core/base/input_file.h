#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/base/file.h"

namespace twinrun {

/// A regular file that is read by offset.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// Throws unless all of the bytes are there.
    void read(std::uint64_t offset, std::span<std::byte> bytes) const;

private:
    std::string name_;
    File file_;
    std::uint64_t size_ = 0;
};

/// Returns up to `count` bytes, or none if the path is not a readable regular file.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);

/// Reads a whole file or pipe. Throws if it is larger than a log may be.
std::string read_log_bytes(const std::filesystem::path& path);

}  // namespace twinrun
