#pragma once

// The verdict in words, shared by the terminal, the window and exported plots.

#include <string>

#include "core/report/results.h"

namespace twinrun {

constexpr const char* emulation_notice =
    "Emulated: the shuffled kernels add in a drawn order, as a GPU might. This was no real race.";

/// As a person would write it: 0.108, 2.4e-7.
std::string short_number(double value);

/// In full up to 99999, and then as 2.1e6.
std::string short_count(double count);

/// As in "in the backward of head.upsample (bilinear upsampling)".
std::string place_of(const Origin& origin);

/// The verdict and, if the runs diverged, where.
std::string verdict_headline(const Results& results);

/// The same, unless there is a search for a fix to tell of.
std::string headline(const Results& results);

/// What follows from it for the loss (or, without one, the layers), or how far the comparison
/// looked.
std::string detail(const Results& results);

/// What to do next.
std::string next_step(const Results& results);

/// "equal", or the relative distance, as in "2.4e-7" and "about 0.1".
std::string describe(const Distance& distance);

/// As in "threads: 1 in A, 2 in B".
std::string describe(const SettingDifference& setting);

}  // namespace twinrun
