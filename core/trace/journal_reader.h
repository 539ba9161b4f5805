#pragma once

#include <filesystem>
#include <variant>

#include "core/base/file.h"
#include "core/trace/journal_format.h"
#include "core/trace/replay.h"
#include "core/trace/run.h"

namespace twinrun {

bool is_journal(const std::filesystem::path& path);

/// Reads a journal as far as it is whole. It never waits, and can be asked again as the file grows.
class JournalReader final : public RunSource {
public:
    explicit JournalReader(std::filesystem::path path);

    /// Whether `info` is there yet.
    bool has_started();

    /// Throws the run's own error if it failed before it started.
    RunInfo info() override;
    std::optional<Step> next() override;

    /// Reads on to the next `ReplayStart` or `ReplayResult`, in the journal of a replay.
    template <class T>
    std::optional<T> next_record();

    /// A journal that is cut or damaged ends as `failed`.
    RunEnd end() override;
    ResumePoints resume_points() override;

    /// Whether it has read the frame that ends the run, or damage.
    [[nodiscard]] bool has_ended() const { return end_.has_value(); }

    /// On NFS, what another node has added may show only in a file that is opened anew.
    void reopen();

private:
    class Decoder;

    struct Frame {
        FrameKind kind;
        std::vector<std::byte> payload;
    };

    [[nodiscard]] std::optional<FrameHeader> read_header(std::uint64_t offset) const;
    [[nodiscard]] Frame read_frame(std::uint64_t offset, const FrameHeader& header) const;
    [[nodiscard]] bool read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
    bool advance();
    void take(const Frame& frame);

    std::filesystem::path path_;
    File file_;
    MissingFields missing_;
    std::variant<std::monostate, Step, ReplayStart, ReplayResult> record_;  ///< The last one read.
    std::uint64_t offset_ = journal_magic.size();
    std::vector<Symbol> symbols_{Symbol()};
    std::optional<RunInfo> info_;
    std::optional<RunEnd> end_;
};

}  // namespace twinrun
