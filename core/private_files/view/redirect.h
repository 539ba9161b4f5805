#pragma once

#include <optional>

#include "core/private_files/view/file_calls.h"

namespace twinrun::files {

/// Makes a system call act on the view, and returns its result or its negated error number. Returns
/// nothing if the kernel can take the call as it is. Its pointers must be this process's.
std::optional<long> redirect(const View& view, const FileCall& kind, const SystemCall& call);

}  // namespace twinrun::files
