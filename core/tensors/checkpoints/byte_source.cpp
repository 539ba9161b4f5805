#include "core/tensors/checkpoints/byte_source.h"

#include <algorithm>

#include "core/base/input_file.h"

namespace twinrun {

ByteSource ByteSource::part(std::uint64_t offset, std::uint64_t count) const {
    return {count, [open_whole = open, offset]() -> ReadAt {
                return [read = open_whole(), offset](std::uint64_t at, std::span<std::byte> bytes) {
                    read(offset + at, bytes);
                };
            }};
}

ByteSource bytes_of_file(const std::filesystem::path& path) {
    return {InputFile(path).size(), [name = std::make_shared<std::string>(path)]() -> ReadAt {
                return std::bind_front(&InputFile::read, std::make_shared<InputFile>(*name));
            }};
}

ByteSource bytes_in_memory(std::shared_ptr<const std::string> bytes) {
    const std::size_t size = bytes->size();
    return {size, [held = std::move(bytes)]() -> ReadAt {
                return [held](std::uint64_t offset, std::span<std::byte> to) {
                    std::ranges::copy(std::as_bytes(std::span(*held)).subspan(offset, to.size()),
                                      to.begin());
                };
            }};
}

std::string read_text(const ReadAt& read, std::uint64_t offset, std::size_t count) {
    std::string text(count, '\0');
    read(offset, std::as_writable_bytes(std::span(text)));
    return text;
}

}  // namespace twinrun
