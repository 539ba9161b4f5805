#pragma once

// Adds layers' outputs, losses, gradients and state to a step, if its plan asks for them.

#include <span>

#include "core/probe/record/open_step.h"
#include "core/probe/state.h"

namespace twinrun::probe {

/// Counts a call of the module, and returns that call's name. It is empty if the call is not to be
/// recorded, as after `most_calls` in a step: a loop over a data set would make a layer of each.
LayerName count_call(OpenStep& step, const LayerKey& key, int most_calls = most_calls_of_a_layer);

void record_layer(OpenStep& step, const LayerKey& key, const at::Tensor& tensor);

/// Call this before the step's ops use the state.
void record_found_state(OpenStep& step, std::span<const StateTensor> state);

/// Records the gradients of the parameters in `state`, before the optimizer can change them.
void record_gradients(OpenStep& step, std::span<const StateTensor> state);

/// Records the state as the step leaves it. The caller holds the step's lock.
void record_final_state(OpenStep& step, std::span<const StateTensor> state);

}  // namespace twinrun::probe
