#pragma once

#include "core/analysis/align/op_diff.h"

namespace twinrun {

/// Pairs as many ops as it can while keeping both orders.
///
/// Where the streams are not the same, an op whose inputs only it has, in both runs, is paired
/// first: so a validation pass or a recomputation in one run is not mistaken for the other's
/// training. In between, twins have the same name, module, phase and numbers of operands, and
/// preferably the same shapes. Source lines do not count, so that edited programs still align. Ops
/// of side threads, whose timing is chance, pair up only by their inputs.
std::vector<OpPair> align(Ops a, Ops b);

}  // namespace twinrun
