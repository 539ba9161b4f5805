#pragma once

#include <map>
#include <unordered_set>

#include "core/analysis/rounding/tensor_pair.h"

namespace twinrun {

/// Families of run A and of run B that hold the same thing. One run has several where the other
/// has fused them. A gradient follows the link of its output or weight.
struct Link {
    std::array<std::vector<LayerName>, 2> names;
    bool is_rearranged = false;  ///< A square weight that one run keeps transposed.
};

/// Finds out which layers of two programs are the same. It decides when a layer first appears,
/// since the further the runs have drifted, the less their values tell.
class LayerLinks {
public:
    /// `epsilon` is that of the coarser run.
    void learn(const RunSteps& runs, double epsilon);

    /// Of losses, outputs, parameters or buffers.
    [[nodiscard]] const std::vector<Link>& of(Role role) { return links_[role]; }

    /// For outputs that have turned out to be different things. They are not linked again.
    void drop(const LayerKey& family_in_a);

private:
    std::map<Role, std::vector<Link>> links_;
    std::array<std::unordered_set<LayerKey>, 2> seen_;
    std::array<std::unordered_set<LayerKey>, 2> linked_;
};

/// Of "blocks.0.norm.weight", "blocks.0.norm".
std::string owner_of(const LayerName& tensor);

}  // namespace twinrun
