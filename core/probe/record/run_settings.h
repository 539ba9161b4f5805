#pragma once

#include <c10/core/Device.h>

#include <vector>

#include "core/plan/probe_settings.h"
#include "core/trace/run.h"

namespace twinrun::probe {

/// The variables that bear on numerics, and no others: an environment holds secrets.
std::vector<Setting> numerics_variables(const Environment& environment, c10::Device device);

/// Adds the machine, PyTorch's flags, the numerics variables and the probe's own settings.
RunInfo with_probe_settings(RunInfo info, const ProbeSettings& settings, c10::Device device);

}  // namespace twinrun::probe
