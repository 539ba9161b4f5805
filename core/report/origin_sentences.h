#pragma once

// An origin in words: where it is, what was seen there, and what to do about it.

#include "core/analysis/origin.h"

namespace twinrun {

/// As in "in the backward of head.upsample (bilinear upsampling)".
std::string place_of(const Origin& origin);

struct Diagnosis {
    std::string evidence;  ///< A clause, such as "same inputs, different result".
    std::string advice;
};

Diagnosis diagnose(const Origin& origin);

}  // namespace twinrun
