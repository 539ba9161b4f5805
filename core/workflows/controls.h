#pragma once

// A control is a trial whose results are each moved by an ULP. It shows how far rounding alone
// goes.
//
// A control is ended at its last step, before a program could upload its model. One that is far
// from its run in the first forward, or is given other random data later, shows that the program
// does not repeat, and sets no floor from there on.

#include "core/analysis/rounding/control.h"
#include "core/trials/baseline.h"

namespace twinrun {

/// Opens run 0 or run 1 at its first step.
using RunOpener = std::function<RunSource&(std::size_t run)>;

/// Makes one for each run, or only run B's if `count` is 1. Where one run's type is coarser, its
/// floor is the one that counts, and it gets all. A control that fails is left out.
std::vector<Control> make_controls(const Baseline& baseline, const Results& compared,
                                   const RunOpener& open, int count, bool widens);

}  // namespace twinrun
