#include "core/tensors/checkpoints/zip_archive.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/error.h"
#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {
namespace {

[[noreturn]] void throw_unreadable(const std::string& source, const std::string& cause) {
    throw Error("Cannot unpack " + source + " (" + cause + "): copy or save it again.");
}

using OpenArchive = std::function<std::shared_ptr<zip_t>()>;

struct Member {
    OpenArchive open_archive;
    zip_uint64_t index = 0;
    std::uint64_t size = 0;
    std::string description;
};

/// libzip can seek only in a member that it neither unpacks nor checks. In any other, this reads on
/// to the offset, from the start if need be.
class MemberReader {
public:
    MemberReader(std::shared_ptr<const Member> member, bool is_raw)
        : member_(std::move(member)), archive_(member_->open_archive()), is_raw_(is_raw) {
        rewind();
    }

    void read(std::uint64_t offset, std::span<std::byte> bytes) {
        move_to(offset);
        take(bytes);
        // libzip checks the CRC only when it is asked for more than there is.
        if (char extra = 0;
            position_ == member_->size && zip_fread(stream_.get(), &extra, 1) != 0) {
            throw_unreadable(member_->description, "its checksum is wrong");
        }
    }

private:
    void rewind() {
        zip_t* const archive = archive_.get();
        stream_.reset(zip_fopen_index(archive, member_->index, is_raw_ ? ZIP_FL_COMPRESSED : 0));
        position_ = 0;
        if (!stream_) {
            throw_unreadable(member_->description, zip_strerror(archive));
        }
    }

    void move_to(std::uint64_t offset) {
        if (offset < position_) {
            rewind();
        }
        if (is_raw_ && offset > position_) {
            if (zip_fseek(stream_.get(), static_cast<zip_int64_t>(offset), SEEK_SET) != 0) {
                throw_unreadable(member_->description, zip_file_strerror(stream_.get()));
            }
            position_ = offset;
        }
        while (position_ < offset) {
            take(std::span(skipped_).first(std::min(skipped_.size(), offset - position_)));
        }
    }

    void take(std::span<std::byte> bytes) {
        const zip_int64_t count = zip_fread(stream_.get(), bytes.data(), bytes.size());
        if (count != std::ssize(bytes)) {
            throw_unreadable(member_->description,
                             count < 0 ? zip_file_strerror(stream_.get()) : "it is cut off");
        }
        position_ += bytes.size();
    }

    std::shared_ptr<const Member> member_;
    std::shared_ptr<zip_t> archive_;
    bool is_raw_;
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_{nullptr, zip_fclose};
    std::uint64_t position_ = 0;
    std::array<std::byte, 4096> skipped_{};
};

ByteSource source_of(const std::shared_ptr<const Member>& member, bool is_raw) {
    return {member->size, [member, is_raw]() -> ReadAt {
                return std::bind_front(&MemberReader::read,
                                       std::make_shared<MemberReader>(member, is_raw));
            }};
}

template <class Number>
std::uint64_t number_at(std::string_view bytes, std::size_t offset) {
    Number number = 0;
    std::memcpy(&number, &bytes[offset], sizeof(number));
    return number;
}

/// torch.distributed.checkpoint writes one archive after another into a file, and libzip would read
/// only one of them. In a file that is a single archive, the offsets in the last record match that
/// record's position.
bool is_one_archive(const ByteSource& file) {
    constexpr std::size_t end_size = 22;
    constexpr std::size_t zip64_locator_size = 20;
    constexpr std::size_t zip64_end_size = 56;
    constexpr std::uint64_t longest_tail = zip64_locator_size + end_size + 0xffff;
    const std::uint64_t start = file.size - std::min(file.size, longest_tail);
    const std::string tail = read_text(file.open(), start, file.size - start);
    const std::size_t end = tail.rfind("PK\x05\x06");
    if (end == std::string::npos || end + end_size > tail.size() ||
        end + end_size + number_at<std::uint16_t>(tail, end + 20) != tail.size()) {
        return false;
    }
    if (const std::size_t locator = end - zip64_locator_size;
        end >= zip64_locator_size && tail.compare(locator, 4, "PK\x06\x07") == 0) {
        return number_at<std::uint64_t>(tail, locator + 8) + zip64_end_size == start + locator;
    }
    return number_at<std::uint32_t>(tail, end + 12) + number_at<std::uint32_t>(tail, end + 16) ==
           start + end;
}

/// A size of 0 stands for the whole file.
std::shared_ptr<zip_t> open_archive(const std::filesystem::path& path, std::uint64_t offset,
                                    std::uint64_t size) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* const source =
        zip_source_file_create(path.c_str(), offset, static_cast<zip_int64_t>(size), &error);
    zip_t* const archive =
        source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (archive == nullptr) {
        zip_source_free(source);
        throw_unreadable(path, cause);
    }
    return {archive, zip_discard};
}

std::vector<ZipMember> members_of(const ByteSource& file, const OpenArchive& open,
                                  const std::filesystem::path& path) {
    if (!is_one_archive(file)) {
        throw_unreadable(path, "it is cut off, or holds more than one zip archive");
    }
    const std::uint64_t most_bytes = file.size * limits::checkpoint_expansion;
    const std::shared_ptr<zip_t> archive = open();
    const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive.get(), 0));
    check_tensor_count(count, path);
    std::vector<ZipMember> members;
    std::uint64_t total = 0;
    for (zip_uint64_t index = 0; index < count; ++index) {
        zip_stat_t status{};
        if (zip_stat_index(archive.get(), index, 0, &status) != 0) {
            throw_unreadable(path, zip_strerror(archive.get()));
        }
        if (status.size > most_bytes - total) {
            throw_unreadable(path, "it claims more values than its size can hold");
        }
        total += status.size;
        if (const std::string name = status.name; !name.ends_with('/')) {
            const auto member = std::make_shared<const Member>(
                Member{open, index, status.size, printable(name) + " in " + path.string()});
            members.push_back({name, source_of(member, false),
                               source_of(member, status.comp_method == ZIP_CM_STORE)});
        }
    }
    return members;
}

}  // namespace

std::vector<ZipMember> zip_members(const std::filesystem::path& path) {
    const auto archive = std::make_shared<std::shared_ptr<zip_t>>();
    const auto open_once = [archive, path] {
        return *archive ? *archive : *archive = open_archive(path, 0, 0);
    };
    return members_of(bytes_of_file(path), open_once, path);
}

std::vector<ZipMember> zip_members(const std::filesystem::path& path, std::uint64_t offset,
                                   std::uint64_t size) {
    return members_of(
        bytes_of_file(path).part(offset, size), [=] { return open_archive(path, offset, size); },
        path);
}

}  // namespace twinrun
