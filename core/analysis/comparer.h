#pragma once

#include "core/analysis/coverage.h"
#include "core/analysis/origins/origin_tracker.h"
#include "core/trace/distance.h"
#include "core/trace/run.h"

namespace twinrun {

/// Every setting of either run, equal or not.
std::vector<SettingDifference> pair_settings(const RunInfo& a, const RunInfo& b);
std::vector<SettingDifference> differing_settings(const RunInfo& a, const RunInfo& b);

/// Compares two recordings as their steps arrive, in memory that does not grow with the steps.
class Comparer {
public:
    Comparer(const RunInfo& a, const RunInfo& b);

    /// Takes the next step of each run, empty for a run that is over. Returns nothing unless
    /// the two can be compared. If the first such pair has two step numbers, one run resumes the
    /// other there. Both steps must be of one level.
    std::optional<StepComparison> add(const std::optional<Step>& a, const std::optional<Step>& b);

    /// Call this once both runs are over.
    void add_outputs(std::vector<OutputComparison> outputs) { outputs_ = std::move(outputs); }

    /// What is known so far, or, given the runs' endings, in the end.
    [[nodiscard]] Report report(const RunEnd& a = {}, const RunEnd& b = {}) const;

    [[nodiscard]] std::vector<FindingId> harmless() const { return origins_.harmless(); }

    [[nodiscard]] bool have_parted() const { return layers_differ_; }

private:
    void note_first_differing_layers(const StepDistances& distances);
    void note_first_flip(const PairedStep& step);
    void note_loss(std::span<const LayerPair> layers, const GrowthPoint& growth);
    void require_one_end(const std::array<RunEnd, 2>& endings, Report& report) const;

    Report report_;
    RecordingReport details_;
    OriginTracker origins_;
    Coverage coverage_;
    std::vector<OutputComparison> outputs_;
    std::int64_t unpaired_side_ops_ = 0;
    std::int64_t unmeasured_steps_ = 0;
    bool has_compared_a_result_ = false;  ///< A layer's output or a loss.
    bool is_over_ = false;
    bool layers_differ_ = false;
    bool has_compared_a_loss_ = false;
    bool has_unread_weights_ = false;  ///< Or unread losses. Either rules out `identical`.
    bool has_blind_spots_ = false;     ///< Equal ops alone then do not prove `identical`.
    bool have_one_plan_;  ///< Both runs had the same command and the same limit on their steps.
    bool is_to_resume_;   ///< Run B was started to go on from a checkpoint of run A's.
};

}  // namespace twinrun
