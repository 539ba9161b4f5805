#pragma once

#include "core/trace/fields.h"
#include "core/trace/symbol.h"

namespace twinrun {

/// Where in the program something happened. A backward op has the site of its forward call.
struct Site {
    TWINRUN_RECORD(Site);
    TWINRUN_FIELD(Symbol, module);
    TWINRUN_FIELD(Symbol, source);  ///< The innermost line outside PyTorch.
    TWINRUN_FIELD(Symbol, caller);  ///< The user's own innermost line, if `source` is a library's.

    [[nodiscard]] Symbol users_line() const { return caller.empty() ? source : caller; }
};

/// One line of the user's code, as it was when the program ran.
struct SourceLine {
    TWINRUN_RECORD(SourceLine);
    TWINRUN_FIELD(Symbol, place);  ///< As in "train.py:12".
    TWINRUN_FIELD(Symbol, text);
};

}  // namespace twinrun
