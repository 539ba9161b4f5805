#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/trace/floors.h"
#include "core/trace/kept_tensor.h"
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

// These add to a finished session in place. If they fail, the file may be damaged.

/// Replaces any other runs that were stored before.
void add_other_runs(const std::filesystem::path& session, const OtherRuns& others);

void add_rounding(const std::filesystem::path& session, const StoredRounding& rounding);

void add_closer_look(const std::filesystem::path& session, const std::string& json,
                     std::span<const KeptTensor> tensors);

/// Replaces an earlier explanation.
void add_explanation(const std::filesystem::path& session, const std::string& json,
                     std::span<const Tensor> inputs);

}  // namespace twinrun
