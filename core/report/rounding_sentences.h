#pragma once

// With `--allow rounding`, these take the place of the verdict's sentences, unless the bits are
// equal.

#include "core/report/findings.h"

namespace twinrun {

std::string rounding_headline(const RoundingReport& rounding);
std::string rounding_detail(const RoundingReport& rounding);
std::string rounding_next_step(const RoundingReport& rounding);

/// As in "in the forward of blocks.3.norm (aten::native_layer_norm)".
std::string place_of(const Beyond& beyond);

/// What the judgement does not cover.
std::vector<std::string> not_judged(const RoundingReport& rounding);

/// How the floor was found, and what was left unpaired.
std::vector<Section> rounding_sections(const RoundingReport& rounding);

}  // namespace twinrun
