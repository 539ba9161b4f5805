#pragma once

#include "core/analysis/step_detail.h"
#include "core/tensors/tensor_difference.h"

namespace twinrun {

/// One layer's tensor in one step of both runs, ready to be looked at.
struct Inspection {
    StepIndex step = 0;
    LayerDetail layer;
    std::array<Layout, 2> layouts;  ///< Empty for a run that has no such layer.
    std::array<std::shared_ptr<const Tensor>, 2> tensors;  ///< Null where it is not stored.
    /// They come from running both again, and are not those of the session's runs in every bit.
    bool is_from_other_runs = false;
    std::optional<TensorDifference> difference;  ///< If both are stored, and alike.
    std::vector<std::int64_t> contested;  ///< The sorted indices of cells with several writers.
    /// If it is not stored here: the nearest step that has it.
    std::optional<StepIndex> stored_at;

    /// The one that gives the images their shape. Null if neither is stored.
    [[nodiscard]] const Tensor* shown() const {
        return (tensors[0] ? tensors[0] : tensors[1]).get();
    }
};

/// As in "head.classify: output gradient".
std::string describe(const LayerKey& key);

/// How many elements differ, and by how much; or why that cannot be said, and how to find out.
std::string describe(const Inspection& inspection);

/// As in "[0, 2, 17]".
std::string describe_index(std::int64_t index, std::span<const std::int64_t> shape);

/// With as many digits as tell it from its neighbours.
std::string describe_value(const Tensor& tensor, std::int64_t index);

/// Sign, exponent and fraction in binary; hexadecimal for 64-bit types.
std::string describe_bits(const Tensor& tensor, std::int64_t index);

}  // namespace twinrun
