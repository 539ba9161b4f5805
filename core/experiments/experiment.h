#pragma once

#include <functional>

#include "core/experiments/batches.h"
#include "core/experiments/network.h"
#include "core/plan/training_plan.h"

namespace twinrun {

/// What an experiment works with. It must outlive the experiment's step function.
struct ExperimentSetup {
    TrainingPlan plan;  ///< Has been through `TrainingPlan::checked`.
    Network network;
    BatchMaker batches;
};

/// Runs one step, and returns its loss if it has one.
using StepFunction = std::function<at::Tensor()>;

// Each builds its model in `setup.network`. The catalog describes them to the user.
StepFunction interpolate_experiment(ExperimentSetup& setup);
StepFunction blurpool_experiment(ExperimentSetup& setup);
StepFunction convtranspose_experiment(ExperimentSetup& setup);
StepFunction maxunpool_experiment(ExperimentSetup& setup);
StepFunction avgpool_experiment(ExperimentSetup& setup);

}  // namespace twinrun
