#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace twinrun {

/// Fills the span with the bytes from an offset on, or throws.
using ReadAt = std::function<void(std::uint64_t offset, std::span<std::byte> bytes)>;

/// Bytes that are read when they are needed: a file, a member of an archive, or part of a pickle.
struct ByteSource {
    std::uint64_t size = 0;
    /// The file stays open only while the returned function lives: a folder may hold thousands.
    std::function<ReadAt()> open;

    /// The caller has checked that these bytes are there.
    [[nodiscard]] ByteSource part(std::uint64_t offset, std::uint64_t count) const;
};

ByteSource bytes_of_file(const std::filesystem::path& path);

ByteSource bytes_in_memory(std::shared_ptr<const std::string> bytes);

std::string read_text(const ReadAt& read, std::uint64_t offset, std::size_t count);

}  // namespace twinrun
