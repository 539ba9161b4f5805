#include "core/process/growing_journal.h"

#include <thread>

namespace twinrun {

std::optional<Step> GrowingJournal::next() {
    while (true) {
        // Checked before reading, so that a step written just before the writer ends is not lost.
        const bool is_final = is_final_();
        if (auto step = journal_.next(); step || journal_.has_ended()) {
            return step;
        }
        journal_.reopen();
        if (auto step = journal_.next(); step || is_final) {
            return step;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

bool has_started(const std::filesystem::path& journal) {
    return JournalReader(journal).has_started();
}

bool has_all_ranks(const std::vector<std::filesystem::path>& journals, Nodes nodes) {
    if (journals.empty() || !std::ranges::all_of(journals, has_started)) {
        return false;
    }
    const RunInfo info = JournalReader(journals.front()).info();
    return std::ssize(journals) >= (nodes == Nodes::all ? info.world_size : info.ranks_on_node);
}

}  // namespace twinrun
