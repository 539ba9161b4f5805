#include "core/base/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "core/base/import_limits.h"

namespace twinrun {
namespace {

/// Returns 0 for a pipe.
std::uint64_t size_of_file(const File& file) {
    struct stat status{};
    return fstat(fileno(file.get()), &status) == 0 ? status.st_size : 0;
}

void check_log_size(std::uint64_t size, const std::filesystem::path& path) {
    if (size > limits::log_bytes) {
        throw Error(path.string() + " is larger than the " +
                    std::to_string(limits::log_bytes / limits::gibibyte) +
                    " GiB that a log may have: compare its first part, as from `head`.");
    }
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path.string()), file_(open_file(path, "rb")), size_(size_of_file(file_)) {}

void InputFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count =
            pread(fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0) {
            throw cannot("read", name_, describe_errno());
        }
        if (count == 0) {
            throw Error(name_ + " is cut off after byte " + std::to_string(offset) +
                        ": copy or save it again.");
        }
        offset += count;
        bytes = bytes.subspan(count);
    }
}

std::string first_bytes(const std::filesystem::path& path, std::size_t count) {
    // Looking into a pipe would take the bytes from whoever reads it next.
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        return "";
    }
    std::string start(count, '\0');
    std::ifstream stream(path, std::ios::binary);
    stream.read(start.data(), std::ssize(start));
    start.resize(stream.gcount());
    return start;
}

std::string read_log_bytes(const std::filesystem::path& path) {
    const File file = open_file(path, "rb");
    const std::uint64_t expected = size_of_file(file);
    check_log_size(expected, path);
    constexpr std::size_t chunk = std::size_t{1} << 18;
    std::string bytes;
    bytes.reserve(expected + chunk);
    while (true) {
        const std::size_t size = bytes.size();
        bytes.resize(size + chunk);
        const ssize_t count = read(fileno(file.get()), &bytes[size], chunk);
        if (count < 0 && errno != EINTR) {
            throw cannot("read", path, describe_errno());
        }
        bytes.resize(size + std::max<ssize_t>(count, 0));
        if (count == 0) {
            return bytes;
        }
        check_log_size(bytes.size(), path);
    }
}

}  // namespace twinrun
