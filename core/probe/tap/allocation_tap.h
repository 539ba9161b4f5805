#pragma once

#include <torch/library.h>

namespace twinrun::probe {

struct OpenStep;

/// While the result lives, it tells the step of each `empty` that is not part of another op.
/// Factories already have a kernel on the tap's dispatch key, which picks their backend. The
/// kernels that replace it do that too.
std::unique_ptr<torch::Library> tap_allocations(OpenStep& step);

}  // namespace twinrun::probe
