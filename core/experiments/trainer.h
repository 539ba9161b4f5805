#pragma once

#include <functional>

#include "core/plan/probe_settings.h"
#include "core/plan/training_plan.h"
#include "core/probe/state.h"

namespace twinrun {

using LossListener = std::function<void(StepIndex step, double loss)>;

/// Runs a built-in experiment under the probe, and returns the model's final state. Errors in the
/// plan, the device or the data are thrown before the recording starts.
std::vector<probe::StateTensor> train(const TrainingPlan& plan, ProbeSettings settings,
                                      const LossListener& on_loss = {});

/// Lines of "name: value" on this build's PyTorch and GPUs, for `twinrun doctor`.
std::string describe_trainer();

}  // namespace twinrun
