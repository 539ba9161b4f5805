#pragma once

// A run of several processes reads as one. Each rank's ops carry its number, its layers have it in
// their names, and its ops are interleaved with the other ranks' at each collective.

#include <memory>

#include "core/trace/run.h"

namespace twinrun {

/// Makes a step of one process part of a run of `world_size`.
void put_on_rank(Step& step, Rank rank, std::int32_t world_size);

/// As in "rank1/head.weight".
std::string name_on(Rank rank, const std::string& name);

/// One run from parts that each hold some of its ranks. Throws if they do not belong together.
std::unique_ptr<RunSource> join_ranks(std::vector<std::unique_ptr<RunSource>> parts);

}  // namespace twinrun
