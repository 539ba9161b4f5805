#pragma once

#include <filesystem>
#include <span>
#include <unordered_map>

#include "core/base/file.h"
#include "core/trace/journal_format.h"
#include "core/trace/run.h"

namespace twinrun {

/// What a call wrote is with the operating system when it returns, and outlives a crash.
class JournalWriter {
public:
    explicit JournalWriter(std::filesystem::path path);

    void write(const RunInfo& info);
    void write(const Step& step);
    void write(const RunEnd& end);

    /// Equal tensors are written, and counted, once.
    [[nodiscard]] std::size_t tensor_bytes() const { return tensor_bytes_; }

private:
    class Encoder;

    void write_frame(FrameKind kind, const auto& record);
    void append(std::span<const std::byte> bytes);
    void flush();
    [[noreturn]] void throw_write_error() const;

    std::uint32_t number_of(Symbol symbol);

    std::filesystem::path path_;
    File file_;
    std::uint64_t size_ = 0;
    std::size_t tensor_bytes_ = 0;
    std::unordered_map<Symbol, std::uint32_t> symbol_numbers_{{Symbol(), 0}};
    std::unordered_map<Hash, std::uint64_t> tensor_offsets_;
};

}  // namespace twinrun
