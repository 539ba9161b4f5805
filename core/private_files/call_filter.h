#pragma once

#include <linux/filter.h>

#include <string>
#include <vector>

namespace twinrun {

/// A seccomp filter that stops each system call on files which the preloaded library has not
/// redirected, until the supervisor has answered it. It needs no privileges and no namespaces.
class CallFilter {
public:
    CallFilter();

    /// Installs the filter permanently, for this process and its descendants. Returns the
    /// descriptor on which their calls arrive, or -1 with errno set. It can be called between fork
    /// and exec.
    [[nodiscard]] int install() const;

private:
    std::vector<sock_filter> program_;
};

/// Empty if a supervisor can work on this machine. Otherwise a clause that says what is missing.
const std::string& why_no_supervisor();

}  // namespace twinrun
