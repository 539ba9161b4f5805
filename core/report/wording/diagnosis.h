#pragma once

#include "core/analysis/finding.h"

namespace twinrun {

/// The words for one piece of evidence.
struct Wording {
    std::string clause;  ///< Such as "same inputs, different result".
    std::string advice;
    bool edits_its_line = false;  ///< The advice is to change the line that the evidence names.
};

/// The words for a finding with all of its leads.
struct Diagnosis : Wording {
    std::vector<std::string> others;  ///< Further causes, each with its advice.
};

Diagnosis diagnose(const Finding& finding);

}  // namespace twinrun
