#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/trace/overview.h"

namespace twinrun {

/// Writes a session of one run or two. The file is whole only once `finish` has returned, so give
/// it a temporary name until then.
class SessionWriter {
public:
    SessionWriter(std::filesystem::path path, std::size_t runs);
    ~SessionWriter();

    void add_step(std::size_t run, const Step& step);
    void add_comparison(const StepComparison& step);

    /// `comparison` is ignored for one run.
    void finish(std::span<const RunOverview> runs, const ComparisonOverview& comparison);

private:
    struct File;

    std::filesystem::path path_;
    std::unique_ptr<File> file_;
};

/// Adds those parts to a finished session in place, where they replace earlier ones. If this fails,
/// the file may be damaged.
void add_trials(const std::filesystem::path& session, const StoredTrials& trials);

}  // namespace twinrun
