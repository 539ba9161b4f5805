#pragma once

#include "core/pipeline/observer.h"
#include "core/trials/record_request.h"

namespace twinrun {

/// A race can hide in one pair of runs.
constexpr std::int64_t default_confirming_pairs = 3;

/// Runs a pair, changes one thing for its first origin, and runs it again, until so many pairs
/// in a row are identical or nothing is left to try. Each pair is a trial, so none of the user's
/// files changes.
///
/// The results are those of the identical pair, with the first divergence as their `before` curve,
/// or those of the pair that showed the origin which stays. They are saved unless the request has
/// no output. A search that is cut off leaves the first pair that diverged.
Outcome find_fix(RecordRequest request, std::int64_t pairs, const Observer& observer);

}  // namespace twinrun
