#pragma once

// Words for levels, for zooming in, and for the values at an origin.

#include <span>

#include "core/report/results.h"

namespace twinrun {

constexpr StepIndex steps_around_a_difference = 2;

/// For an origin in a step without its ops.
StepRange steps_to_zoom_into(const Origin& origin);

/// Empty at level `ops`, and otherwise as in " of the losses, batches and weights".
std::string what_the_level_covers(Level level);

/// For runs that part in a step without its ops: the command that records those.
std::string how_to_zoom_in(const Results& results, const Origin& origin);

std::vector<std::string> describe_zoom(const Zoom& zoom);

/// Those of the origin's inputs and outputs that both runs have kept, and that differ.
std::vector<OperandDifference> compare_operands(std::span<const KeptTensor> kept);

std::vector<std::string> describe_values(const OriginValues& values, const Origin& origin);

}  // namespace twinrun
