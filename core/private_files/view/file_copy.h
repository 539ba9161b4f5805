#pragma once

#include "core/private_files/view/path.h"

namespace twinrun::files {

/// Copies a file, a link, a pipe or a folder without its entries, with its mode and times. A file
/// is made in the folder `drafts`, and appears whole or not at all. If another process was faster,
/// its copy stays. Returns 0 or a negated error number.
long copy_file(const Path& from, const Path& to, const Path& drafts, bool with_contents);

}  // namespace twinrun::files
