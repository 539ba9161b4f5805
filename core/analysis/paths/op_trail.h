#pragma once

// Where an op's inputs come from and where its results go, within one step. Ops are numbered as in
// the StepDetail.

#include "core/analysis/step_detail.h"

namespace twinrun {

struct OperandTrail {
    bool is_result = false;
    std::size_t number = 0;
    std::array<Layout, 2> layouts;
    std::optional<bool> differs;  ///< Empty unless it was read in both runs.

    /// For an input: the op that wrote it. Of several that wrote parts, the last that differs.
    std::optional<std::size_t> maker;
    std::optional<LayerKey> state;     ///< If it is a weight, a buffer or optimizer state.
    std::vector<std::size_t> readers;  ///< For a result.
};

/// Its inputs, then its results.
std::vector<OperandTrail> trail_of(const StepDetail& detail, std::size_t op);

/// For each op: whether it is `op`, or computes from its results. If those differ, only ops that
/// differ count as reached.
std::vector<bool> reached_from(const StepDetail& detail, std::size_t op);

}  // namespace twinrun
