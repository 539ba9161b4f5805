#include "core/trace/journal_reader.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/base/input_file.h"

namespace twinrun {
namespace {

struct Damage : std::exception {};

void require(bool intact) {
    if (!intact) {
        throw Damage();
    }
}

}  // namespace

class JournalReader::Decoder {
public:
    template <class T>
    static T decode(const JournalReader& journal, const Frame& frame) {
        Decoder decoder(journal, frame.payload);
        T record;
        decoder.get(record);
        require(decoder.rest_.empty());
        return record;
    }

private:
    Decoder(const JournalReader& journal, std::span<const std::byte> bytes)
        : journal_(&journal), rest_(bytes) {}

    template <Plain T>
    void get(T& value) {
        get_bytes(&value, sizeof(T));
        if constexpr (requires { names_of(value); }) {
            require(is_known(value));
        }
    }

    void get(bool& flag) { flag = get<std::uint8_t>() != 0; }

    template <Named T>
    void get(T& name) {
        const auto number = get<std::uint32_t>();
        require(number < journal_->symbols_.size());
        name = T(journal_->symbols_[number]);
    }

    void get(std::string& text) {
        text.resize(get_count(1));
        get_bytes(text.data(), text.size());
    }

    template <class T>
    void get(std::vector<T>& values) {
        if constexpr (Plain<T>) {
            values.resize(get_count(sizeof(T)));
            get_bytes(values.data(), values.size() * sizeof(T));
        } else {
            for (std::size_t left = get_count(1); left > 0; --left) {
                get(values.emplace_back());
            }
        }
    }

    void get(std::shared_ptr<const Tensor>& tensor) {
        const auto offset = get<std::uint64_t>();
        if (offset == 0) {
            return;
        }
        const auto header = journal_->read_header(offset);
        if (!header) {
            throw Damage();
        }
        const Frame frame = journal_->read_frame(offset, *header);
        require(frame.kind == FrameKind::tensor);
        tensor = std::make_shared<Tensor>(decode<Tensor>(*journal_, frame));
        require(byte_count(tensor->dtype, tensor->shape) == tensor->bytes.size());
    }

    void get(Record auto& record) {
        visit_fields(record, [this]<const Field & field>(auto& value) {
            if (!journal_->missing_.contains(field)) {
                this->get(value);
            }
        });
    }

    template <Plain T>
    T get() {
        T value{};
        get(value);
        return value;
    }

    std::size_t get_count(std::size_t least_bytes_each) {
        const auto count = get<std::uint64_t>();
        require(count <= rest_.size() / least_bytes_each);
        return count;
    }

    void get_bytes(void* destination, std::size_t size) {
        require(size <= rest_.size());
        if (size > 0) {
            std::memcpy(destination, rest_.data(), size);
        }
        rest_ = rest_.subspan(size);
    }

    const JournalReader* journal_;
    std::span<const std::byte> rest_;
};

bool is_journal(const std::filesystem::path& path) {
    return first_bytes(path, journal_magic.size()) == journal_magic;
}

JournalReader::JournalReader(std::filesystem::path path)
    : path_(std::move(path)),
      file_(open_file(path_, "rb")),
      missing_(fields_missing_from(first_field_names()).value_or(MissingFields())) {}

bool JournalReader::has_started() {
    while (!info_ && advance()) {
    }
    return info_.has_value();
}

RunInfo JournalReader::info() {
    if (has_started() && info_) {
        return *info_;
    }
    throw Error(end().message);
}

template <class T>
std::optional<T> JournalReader::next_record() {
    while (!std::holds_alternative<T>(record_) && advance()) {
    }
    auto record = std::exchange(record_, {});
    return std::holds_alternative<T>(record) ? std::optional(std::get<T>(std::move(record)))
                                             : std::nullopt;
}

template std::optional<ReplayStart> JournalReader::next_record();
template std::optional<ReplayResult> JournalReader::next_record();

std::optional<Step> JournalReader::next() {
    return next_record<Step>();
}

RunEnd JournalReader::end() {
    return end_.value_or(RunEnd{Ending::failed, "The journal " + path_.string() + " breaks off."});
}

ResumePoints JournalReader::resume_points() {
    ResumePoints points;
    JournalReader again(path_);
    while (const auto step = again.next()) {
        points.add(*step);
    }
    return points;
}

void JournalReader::reopen() {
    // The file may have been removed, or replaced by another journal.
    File again(std::fopen(path_.c_str(), "rbe"));
    struct stat old{};
    struct stat now{};
    if (again && fstat(fileno(file_.get()), &old) == 0 && fstat(fileno(again.get()), &now) == 0 &&
        old.st_ino == now.st_ino) {
        file_ = std::move(again);
    }
}

bool JournalReader::advance() {
    const auto header = end_ ? std::nullopt : read_header(offset_);
    if (!header) {
        return false;
    }
    try {
        // Tensors are read, and checked, when a step refers to them.
        if (header->kind != static_cast<std::uint64_t>(FrameKind::tensor)) {
            take(read_frame(offset_, *header));
        }
    } catch (const Damage&) {
        end_ = {Ending::failed, "The journal " + path_.string() + " is damaged after byte " +
                                    std::to_string(offset_) + "."};
        return false;
    }
    offset_ += sizeof(FrameHeader) + header->size;
    return true;
}

void JournalReader::take(const Frame& frame) {
    switch (frame.kind) {
        case FrameKind::field_names:
            if (auto missing =
                    fields_missing_from(Decoder::decode<std::vector<std::string>>(*this, frame))) {
                missing_ = std::move(*missing);
            } else {
                end_ = {Ending::failed, "The journal " + path_.string() +
                                            " is from a newer twinrun; update this one."};
            }
            break;
        case FrameKind::info:
            info_ = Decoder::decode<RunInfo>(*this, frame);
            break;
        case FrameKind::symbol:
            symbols_.emplace_back(Decoder::decode<std::string>(*this, frame));
            break;
        case FrameKind::step:
            require(info_.has_value());
            record_ = Decoder::decode<Step>(*this, frame);
            break;
        case FrameKind::replay_start:
            record_ = Decoder::decode<ReplayStart>(*this, frame);
            break;
        case FrameKind::replay_result:
            record_ = Decoder::decode<ReplayResult>(*this, frame);
            break;
        case FrameKind::end:
            require(info_.has_value());
            end_ = Decoder::decode<RunEnd>(*this, frame);
            break;
        default:
            throw Damage();
    }
}

/// Empty unless the whole frame is in the file, which also bounds what is allocated for it.
std::optional<FrameHeader> JournalReader::read_header(std::uint64_t offset) const {
    FrameHeader header{};
    struct stat status{};
    if (!read_at(offset, std::as_writable_bytes(std::span(&header, 1))) ||
        fstat(fileno(file_.get()), &status) != 0 ||
        header.size > status.st_size - offset - sizeof(header)) {
        return std::nullopt;
    }
    return header;
}

JournalReader::Frame JournalReader::read_frame(std::uint64_t offset,
                                               const FrameHeader& header) const {
    Frame frame{static_cast<FrameKind>(header.kind), std::vector<std::byte>(header.size)};
    require(read_at(offset + sizeof(header), frame.payload));
    require(make_header(header.kind, frame.payload).checksum == header.checksum);
    return frame;
}

bool JournalReader::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count =
            pread(fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count <= 0) {
            return false;
        }
        offset += count;
        bytes = bytes.subspan(count);
    }
    return true;
}

}  // namespace twinrun
