#pragma once

#include <functional>

#include "core/trace/journal_reader.h"

namespace twinrun {

/// A journal that is still being written. `next` waits until another step arrives.
class GrowingJournal final : public RunSource {
public:
    /// `is_final` says whether the writer is gone, and may take a moment to find that out.
    GrowingJournal(const std::filesystem::path& journal, std::function<bool()> is_final)
        : journal_(journal), is_final_(std::move(is_final)) {}

    RunInfo info() override { return journal_.info(); }
    std::optional<Step> next() override;
    RunEnd end() override { return journal_.end(); }
    ResumePoints resume_points() override { return journal_.resume_points(); }

private:
    JournalReader journal_;
    std::function<bool()> is_final_;
};

bool has_started(const std::filesystem::path& journal);

enum class Nodes : std::uint8_t { one, all };

/// Whether these are the journals of all ranks on so many nodes, or that of a run without ranks.
bool has_all_ranks(const std::vector<std::filesystem::path>& journals, Nodes nodes = Nodes::one);

}  // namespace twinrun
