#pragma once

#include "core/analysis/align/op_diff.h"

namespace twinrun {

/// Pairs as many ops as it can while keeping both orders.
///
/// Where the runs have different ops, those with unique and equal inputs are paired first. A
/// validation pass in one run is then not mistaken for the other's training. The rest pair up by
/// name, module, phase, numbers of operands and, if possible, shapes. Source lines do not count, so
/// that edited programs still align. Ops of side threads pair up only by their inputs.
std::vector<OpPair> align(Ops a, Ops b);

}  // namespace twinrun
