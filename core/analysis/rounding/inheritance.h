#pragma once

#include <map>

#include "core/analysis/rounding/tensor_pair.h"

namespace twinrun {

/// How much further apart a tensor's inputs are in the two runs than in the controls.
struct Inherited {
    /// From one tensor's relative distance, and that of its controls.
    static Inherited from(double distance, double of_controls);

    void merge(const Inherited& other);

    double multiple = 1;  ///< In the nearest tensors that were judged.
    double distance = 0;  ///< The largest in any tensor that has outrun its controls.
};

/// Passes that on along run A's ops, from the weights and the layers to whatever reads them.
class Inheritance {
public:
    /// The step must outlive the calls below.
    void begin_step(const RunStep& a);

    /// Ask in the order in which the tensors were made.
    Inherited of(const TensorPair& pair);

    /// For state, it counts from the next step on.
    void set(const TensorPair& pair, const Inherited& inherited);

    /// Of all outputs so far, and in the step before.
    [[nodiscard]] double largest_distance() const;

private:
    const RunStep* run_ = nullptr;
    std::vector<Inherited> of_ops_;
    std::map<OpOutput, Inherited> of_layers_;
    std::unordered_map<LayerKey, Inherited> of_state_;
    /// A value that no op of the step has made may come from any output, as in a recurrent model.
    Inherited of_earlier_outputs_;
    Inherited of_outputs_;
};

}  // namespace twinrun
