#pragma once

// Checksums of records. Sessions keep them because lost data reads as zeros, and zeros in both runs
// would look identical.

#include "core/trace/overview.h"

namespace twinrun {

/// Without its tensors, so that either can be read and checked alone.
std::uint64_t digest(const Step& step);
std::uint64_t digest(const Tensor& tensor);
std::uint64_t digest(const StepComparison& step);
std::uint64_t digest(const std::vector<LayerKey>& layers);
std::uint64_t digest(const RunOverview& run);
std::uint64_t digest(const ComparisonOverview& comparison);
std::uint64_t digest(const OtherRuns& others);

}  // namespace twinrun
