#include "core/trace/journal_writer.h"

#include <algorithm>

#include "core/trace/fields.h"

namespace twinrun {

class JournalWriter::Encoder {
public:
    explicit Encoder(JournalWriter& journal) : journal_(&journal) {}

    void put(const Plain auto& value) { put_bytes(std::as_bytes(std::span(&value, 1))); }
    void put(Symbol symbol) { put(symbol.empty() ? 0U : journal_->number_of(symbol)); }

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
        put(tensor ? journal_->tensor_offsets_.at(last_hash_) : std::uint64_t{0});
    }

    template <Record T>
    void put(const T& record) {
        if constexpr (std::same_as<T, LayerRecord>) {
            last_hash_ = record.operand.hash;
        }
        visit_fields(record, [this](const auto&... fields) { (this->put(fields), ...); });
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
    Hash last_hash_ = Hash::absent;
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

JournalWriter::JournalWriter(std::filesystem::path path)
    : path_(std::move(path)), file_(open_file(path_, "wb")) {
    append(std::as_bytes(std::span(journal_magic)));
    flush();
}

void JournalWriter::write(const RunInfo& info) {
    write_frame(FrameKind::info, info);
    flush();
}

void JournalWriter::write(const Step& step) {
    for (const LayerRecord& layer : step.layers) {
        if (layer.tensor && tensor_offsets_.try_emplace(layer.operand.hash, size_).second) {
            write_frame(FrameKind::tensor, *layer.tensor);
            tensor_bytes_ += layer.tensor->bytes.size();
        }
    }
    write_frame(FrameKind::step, step);
    flush();
}

void JournalWriter::write(const RunEnd& end) {
    write_frame(FrameKind::end, end);
    flush();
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
        throw_write_error();
    }
    size_ += bytes.size();
}

void JournalWriter::flush() {
    if (std::fflush(file_.get()) != 0) {
        throw_write_error();
    }
}

void JournalWriter::throw_write_error() const {
    throw Error("Cannot write " + path_.string() + ": " + describe_errno(errno) + ".");
}

}  // namespace twinrun
