#pragma once

#include <filesystem>
#include <memory>

#include "core/trace/distance_grid.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Judges by the first bytes or the name, so that a damaged session is not taken for a log.
bool is_meant_as_session(const std::filesystem::path& path);

/// Whether the file says that it is a session, of any version. The rest of it may be damaged.
bool is_session(const std::filesystem::path& path);

/// Opens a session read-only. A missing, foreign, newer or damaged file is an Error that says so.
/// Any thread may use it.
class SessionReader {
public:
    explicit SessionReader(const std::filesystem::path& path);

    /// A session holds one run or two.
    [[nodiscard]] const std::vector<RunOverview>& runs() const { return runs_; }

    /// The source keeps the file open, and may outlive this reader.
    [[nodiscard]] std::unique_ptr<RunSource> open_run(std::size_t run) const;

    /// The step without its tensors. Empty if the run has no such step.
    [[nodiscard]] std::optional<Step> step(std::size_t run, StepIndex step) const;
    [[nodiscard]] std::optional<Step> step_with_tensors(std::size_t run, StepIndex step) const;

    [[nodiscard]] bool has_tensors() const;
    [[nodiscard]] bool has_tensor(std::size_t run, StepIndex step, const LayerKey& key) const;

    /// The full tensor of that step's layer record. Null if it was not stored.
    [[nodiscard]] std::shared_ptr<const Tensor> tensor(std::size_t run, StepIndex step,
                                                       std::size_t record) const;

    // For a session of two runs. Steps are run A's.

    [[nodiscard]] ComparisonOverview comparison() const;

    /// How that step's ops compare, without its distances. Empty if run B has no such step.
    [[nodiscard]] std::optional<StepComparison> comparison_of(StepIndex step) const;

    /// The layers' distances, at the finest level at which those steps fit in a few thousand rows.
    [[nodiscard]] DistanceGrid distances(StepRange steps) const;

    /// Without their tensors.
    [[nodiscard]] StoredTrials trials() const;
    [[nodiscard]] std::vector<Tensor> replayed_inputs() const;

    /// A layer's tensor that a trial kept, from the step in which the runs first differ.
    [[nodiscard]] std::optional<KeptTensor> kept_layer(std::size_t run, std::size_t record) const;

private:
    struct File;
    class StoredRun;

    std::shared_ptr<File> file_;
    std::vector<RunOverview> runs_;
};

}  // namespace twinrun
