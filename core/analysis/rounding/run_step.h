#pragma once

#include <unordered_map>

#include "core/analysis/dataflow.h"
#include "core/analysis/rounding/control.h"
#include "core/base/scope.h"

namespace twinrun {

/// One record of a layer, with what is known of it.
struct Piece {
    const LayerRecord* record = nullptr;
    ControlDistance control;  ///< The larger, if its run has two controls.
    std::optional<OpOutput> writer;
    Hash found = Hash::absent;  ///< For state: its hash as the step found it.
    /// If it may have been computed from a choice that the runs made differently: the fewest
    /// elements that such a choice was one of. Otherwise 0.
    double cliff_elements = 0;
    double longest_sum = 0;  ///< The most terms of any sum that it was computed from in this step.
};

using Pieces = std::vector<const Piece*>;

/// The key of a layer's family: all of its records in a step, on any rank and from any call.
LayerKey family_of(const LayerKey& key);

/// One run's step, with its layers sorted into families.
struct RunStep : Immovable {
    /// `controls` are those of either run, and `row` counts this run's steps.
    RunStep(Step recorded, Side side, std::span<const Control> controls, std::size_t row);

    /// Of those families' names, in that role.
    [[nodiscard]] Pieces pieces_of(std::span<const LayerName> names, Role role) const;
    [[nodiscard]] Pieces pieces_of(const LayerKey& family) const {
        return pieces_of({&family.name, 1}, family.role);
    }

    /// The families in that role, in the order of their first records.
    [[nodiscard]] std::vector<LayerName> names_of(Role role) const;

    Step step;
    Dataflow flow;
    std::vector<Piece> pieces;  ///< One for each layer.

private:
    std::vector<LayerKey> order_;
    std::unordered_map<LayerKey, Pieces> families_;
};

/// Run A's step and run B's.
using RunSteps = std::array<const RunStep*, 2>;

}  // namespace twinrun
