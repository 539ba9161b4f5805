#pragma once

// Phrases that the words for several kinds of leads share.

#include "core/report/wording/parts.h"

namespace twinrun {

/// Takes the module of a global generator, or nothing for any other.
inline std::string generator_of(const std::string& module) {
    if (module == "torch") {
        return "PyTorch's generator";
    }
    if (module.empty()) {
        return "a generator of the program's own";
    }
    return module == "random" ? "Python's global generator" : "NumPy's global generator";
}

inline std::string both_values(const Evidence& lead) {
    return first_few(collect(lead.values, [](const auto& value) { return describe(value); }), 3);
}

/// As in " at train.py:4".
inline std::string at(const Evidence& lead) {
    return lead.line.empty() ? "" : " at " + describe_line(lead.line, lead.source);
}

}  // namespace twinrun
