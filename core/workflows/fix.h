#pragma once

#include "core/pipeline/observer.h"
#include "core/trials/record_request.h"

namespace twinrun {

/// Runs a pair, finds the cause of its first origin, changes that one thing, and runs the pair
/// again, until so many pairs in a row are identical or nothing is left to try. Each run is a
/// trial, so none of the user's files changes.
///
/// Without a number, three pairs are needed, since a race can hide in one. Where trials have tested
/// the causes, it is as many of those as fit in eight starts of the program, and at least one.
///
/// The results are those of the identical pair, with the first divergence as their `before` curve,
/// or those of the pair that showed the origin which stays. They are saved unless the request has
/// no output. A search that is cut off leaves the first pair that diverged.
Outcome find_fix(RecordRequest request, std::optional<std::int64_t> pairs,
                 const Observer& observer);

}  // namespace twinrun
