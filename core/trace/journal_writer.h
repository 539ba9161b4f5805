#pragma once

#include <filesystem>
#include <span>
#include <unordered_map>

#include "core/base/file.h"
#include "core/trace/journal_format.h"
#include "core/trace/replay.h"
#include "core/trace/run.h"

namespace twinrun {

/// Each `write` hands its record to the operating system before it returns, so the record outlives
/// a crash of the program.
class JournalWriter {
public:
    explicit JournalWriter(std::filesystem::path path);

    void write(const RunInfo& info) { write_and_flush(FrameKind::info, info); }
    void write(const Step& step) { write_and_flush(FrameKind::step, step); }
    void write(const ReplayStart& start) { write_and_flush(FrameKind::replay_start, start); }
    void write(const ReplayResult& result) { write_and_flush(FrameKind::replay_result, result); }
    void write(const RunEnd& end) { write_and_flush(FrameKind::end, end); }

    /// Equal tensors are written, and counted, once.
    [[nodiscard]] std::size_t tensor_bytes() const { return tensor_bytes_; }

private:
    class Encoder;

    void write_frame(FrameKind kind, const auto& record);
    void write_and_flush(FrameKind kind, const auto& record);
    void append(std::span<const std::byte> bytes);

    // These write the symbol or the tensor first, if the journal does not have it yet.
    std::uint32_t number_of(Symbol symbol);
    std::uint64_t offset_of(const Tensor& tensor, Hash hash);

    std::filesystem::path path_;
    File file_;
    std::uint64_t size_ = 0;
    std::size_t tensor_bytes_ = 0;
    std::unordered_map<Symbol, std::uint32_t> symbol_numbers_{{Symbol(), 0}};
    std::unordered_map<Hash, std::uint64_t> tensor_offsets_;
};

}  // namespace twinrun
