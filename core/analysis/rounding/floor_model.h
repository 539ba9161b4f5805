#pragma once

// A tensor's floor starts as the distance that the control runs measured for it. If its inputs are
// already further apart than in the controls, and rounding explains that, the floor rises with
// them. So each tensor is judged only by the distance that it adds.
//
// A weight's floor follows from its optimizer's rule and its gradient's noise, since Adam's first
// update is the gradient's sign.

#include "core/analysis/rounding/inheritance.h"
#include "core/analysis/rounding/step_pairs.h"
#include "core/trace/floors.h"

namespace twinrun {

/// Both numbers are relative to the pair's norm. For a trained weight they cover this step's
/// update.
struct Judgement {
    const TensorPair* pair = nullptr;
    double distance = 0;
    double floor = 0;

    [[nodiscard]] double limit() const { return floors_allowed * floor; }
    [[nodiscard]] bool is_beyond() const { return distance > limit(); }
    [[nodiscard]] Role role() const { return pair->key().role; }
};

class FloorModel {
public:
    /// Judges the pairs in their order. State that no step changes is left out: it acts through the
    /// outputs, and a port may fold or rescale it. `epsilon` is that of the coarser run.
    std::vector<Judgement> judge(std::span<const TensorPair> pairs, const RunStep& a,
                                 const OptimizerSettings& settings, double epsilon);

    /// The relative distance that rounding is expected to put between such outputs.
    [[nodiscard]] double noise_of(std::span<const Piece> pieces, double epsilon) const;

private:
    struct Gradient {
        double norm = 0;
        double noise = 0;     ///< Its largest relative distance so far, since momentum remembers.
        double multiple = 1;  ///< The same in multiples of the controls'.
    };

    struct Weight {
        std::optional<Sketch> values;  ///< Run A's, after the last step.
        Sketch gap{};
        double recent_update = 0;
        double floors_so_far = 0;
    };

    Judgement judge_result(const TensorPair& pair);
    Judgement judge_update(const TensorPair& pair, const OptimizerSettings& settings);
    Judgement judge_optimizer_state(const TensorPair& pair);
    void take_in(const Judgement& judged);
    bool is_constant(const TensorPair& pair);

    /// The norm that a tensor of that role and size typically has in this step.
    [[nodiscard]] double typical_norm(const TensorPair& pair) const;

    double epsilon_ = 0;
    double noise_ = 0;
    double last_floor_ = 0;  ///< Of the last tensor that had enough elements to tell.
    std::map<Role, double> typical_sizes_;
    Inheritance inheritance_;
    /// Without controls, the largest distance so far stands in for them. One of the backward does
    /// not count in the next step.
    double largest_ = 0;
    double largest_for_next_step_ = 0;
    std::unordered_map<LayerKey, double> last_distances_;
    std::unordered_map<LayerKey, double> recent_norms_;  ///< Of optimizer state.
    std::unordered_map<Symbol, Gradient> gradients_;
    std::unordered_map<std::uint64_t, Weight> weights_;
    std::unordered_set<LayerKey> constants_;
};

}  // namespace twinrun
