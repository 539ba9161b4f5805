#pragma once

#include "core/analysis/rounding/floor_model.h"
#include "core/analysis/rounding/rounding_report.h"

namespace twinrun {

/// A tensor with a higher limit could be half wrong and pass.
constexpr double most_telling_limit = 0.5;

/// Keeps count of what was compared, how closely, and what was not.
class Tally {
public:
    /// With `is_telling`, the step's layers are kept however long the runs are.
    void add(const RunSteps& runs, std::span<const TensorPair> pairs,
             std::span<const Judgement> judged, bool is_telling);

    /// Whether anything but losses and counters was compared, in a way that two unrelated programs
    /// would not pass.
    [[nodiscard]] bool are_related() const {
        return has_paired_weight_ || has_agreeing_output_ || (has_paired_output_ && !has_weights_);
    }

    /// Why an all-clear would cover too little, if it would.
    [[nodiscard]] std::optional<Undecided> gap() const;

    /// With its counts, resolutions, floors and unpaired layers filled in.
    [[nodiscard]] RoundingReport rounding() const;

private:
    struct Family {
        LayerKey key;
        bool is_compared = false;
        double trained_elements = 0;
    };

    void note_families(std::size_t run, const RunStep& step);
    void note_pair(const Judgement& judged);
    void note_resolution(std::span<const Judgement> judged);
    void keep_layers(StepIndex step, std::span<const Judgement> judged);
    Family& family(std::size_t run, const LayerKey& key);

    RoundingReport rounding_;
    std::array<std::vector<Family>, 2> families_;
    std::array<std::unordered_map<LayerKey, std::size_t>, 2> places_of_families_;
    std::unordered_map<LayerKey, std::uint32_t> places_of_layers_;
    std::array<LayerKey, 2> last_outputs_;  ///< The outermost module's, in the first step with one.
    bool has_weights_ = false;
    bool has_paired_weight_ = false;
    bool has_paired_output_ = false;
    bool has_agreeing_output_ = false;
    bool has_paired_result_ = false;  ///< A loss, a gradient or a read-out.
};

/// Whether a typical tensor of the step could still show a bug.
bool has_power(std::span<const Judgement> judged);

}  // namespace twinrun
