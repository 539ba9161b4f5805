#pragma once

// One step of both runs, laid side by side for a person to walk through.

#include <span>

#include "core/analysis/report.h"
#include "core/trace/distance_grid.h"
#include "core/trace/step_comparison.h"

namespace twinrun {

/// Indices into the ops or the layers of run A's step and of run B's.
using IndexInEachRun = std::array<std::optional<std::size_t>, 2>;

struct OpDetail {
    IndexInEachRun records;
    OpMark mark = OpMark::uncompared;
};

struct LayerDetail {
    IndexInEachRun records;
    LayerKey key;
    Distance distance;
};

struct EventDetail {
    IndexInEachRun records;
    std::size_t before_op = 0;  ///< The number of ops if it comes after them all.
    bool differs = false;       ///< Or is in one run only. That never counts for the verdict.
};

struct StepDetail {
    StepIndex step = 0;
    std::array<Step, 2> runs;  ///< Without their tensors; empty where a run has no such step.
    std::vector<OpDetail> ops;
    std::vector<LayerDetail> layers;  ///< In the order in which they were recorded.
    std::vector<EventDetail> events;  ///< In the order of the ops.

    /// Run A's, unless only run B has it.
    [[nodiscard]] const OpRecord& record_of(const OpDetail& op) const;
    [[nodiscard]] const Event& record_of(const EventDetail& event) const;

    [[nodiscard]] std::optional<std::size_t> find_op(const Finding& finding) const;
    [[nodiscard]] std::optional<std::size_t> find_layer(const LayerKey& key) const;

    /// The layer that holds one of the op's results, preferably one that differs.
    [[nodiscard]] std::optional<std::size_t> result_of(std::size_t op) const;

    /// The first layer after the op that differs or, if the op or all layers are equal, the first.
    [[nodiscard]] std::optional<std::size_t> layer_after(std::size_t op) const;

    /// The last op that wrote the layer's tensor.
    [[nodiscard]] std::optional<std::size_t> writer_of(std::size_t layer) const;
};

/// `marks` is empty for steps that were not compared. `distances` has the step's row, or none, and
/// `harmless` is sorted. Throws if the marks do not fit the ops.
StepDetail make_detail(StepIndex step, std::array<Step, 2> runs, std::span<const MarkedOp> marks,
                       std::span<const FindingId> harmless, const DistanceGrid& distances);

}  // namespace twinrun
