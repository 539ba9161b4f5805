#include "core/trace/journal_writer.h"

#include <algorithm>

namespace twinrun {

class JournalWriter::Encoder {
public:
    explicit Encoder(JournalWriter& journal) : journal_(&journal) {}

    void put(const Plain auto& value) { put_bytes(std::as_bytes(std::span(&value, 1))); }
    void put(const Named auto& name) {
        put(name.empty() ? 0U : journal_->number_of(name.symbol()));
    }

    void put(const std::string& text) {
        put(std::uint64_t{text.size()});
        put_bytes(std::as_bytes(std::span(text)));
    }

    template <class T>
    void put(const std::vector<T>& values) {
        put(std::uint64_t{values.size()});
        if constexpr (Plain<T>) {
            put_bytes(std::as_bytes(std::span(values)));
        } else {
            for (const T& value : values) {
                put(value);
            }
        }
    }

    void put(const std::shared_ptr<const Tensor>& tensor) {
        put(tensor ? journal_->offset_of(*tensor, tensor_hash_) : std::uint64_t{0});
    }

    template <Record T>
    void put(const T& record) {
        if constexpr (std::same_as<T, LayerRecord>) {
            tensor_hash_ = record.operand.hash;
        } else if constexpr (std::same_as<T, ReplayTensor>) {
            tensor_hash_ = record.hash;
        }
        visit_fields(record, [this]<const Field&>(const auto& value) { this->put(value); });
    }

    [[nodiscard]] std::span<const std::byte> bytes() const { return {bytes_.data(), size_}; }

private:
    void put_bytes(std::span<const std::byte> bytes) {
        // Most fields are a few bytes, for which a vector's insert costs more than the copy.
        if (bytes.size() > bytes_.size() - size_) {
            bytes_.resize(std::max(2 * bytes_.size(), size_ + bytes.size()));
        }
        std::ranges::copy(bytes, bytes_.data() + size_);
        size_ += bytes.size();
    }

    JournalWriter* journal_;
    Hash tensor_hash_ = Hash::absent;  ///< Of the tensor in the record that is being written.
    std::vector<std::byte> bytes_;
    std::size_t size_ = 0;
};

void JournalWriter::write_frame(FrameKind kind, const auto& record) {
    Encoder encoder(*this);
    encoder.put(record);
    const FrameHeader header = make_header(static_cast<std::uint64_t>(kind), encoder.bytes());
    append(std::as_bytes(std::span(&header, 1)));
    append(encoder.bytes());
}

void JournalWriter::write_and_flush(FrameKind kind, const auto& record) {
    write_frame(kind, record);
    if (std::fflush(file_.get()) != 0) {
        throw cannot("write", path_, describe_errno());
    }
}

template void JournalWriter::write_and_flush(FrameKind, const RunInfo&);
template void JournalWriter::write_and_flush(FrameKind, const Step&);
template void JournalWriter::write_and_flush(FrameKind, const ReplayStart&);
template void JournalWriter::write_and_flush(FrameKind, const ReplayResult&);
template void JournalWriter::write_and_flush(FrameKind, const RunEnd&);

JournalWriter::JournalWriter(std::filesystem::path path)
    : path_(std::move(path)), file_(open_file(path_, "wb")) {
    append(std::as_bytes(std::span(journal_magic)));
    write_and_flush(FrameKind::field_names, journal_field_names());
}

std::uint64_t JournalWriter::offset_of(const Tensor& tensor, Hash hash) {
    const auto [entry, is_new] = tensor_offsets_.try_emplace(hash, size_);
    if (is_new) {
        write_frame(FrameKind::tensor, tensor);
        tensor_bytes_ += tensor.bytes.size();
    }
    return entry->second;
}

std::uint32_t JournalWriter::number_of(Symbol symbol) {
    const auto next = static_cast<std::uint32_t>(symbol_numbers_.size());
    const auto [entry, is_new] = symbol_numbers_.try_emplace(symbol, next);
    if (is_new) {
        write_frame(FrameKind::symbol, symbol.text());
    }
    return entry->second;
}

void JournalWriter::append(std::span<const std::byte> bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
        throw cannot("write", path_, describe_errno());
    }
    size_ += bytes.size();
}

}  // namespace twinrun
