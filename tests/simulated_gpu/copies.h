#pragma once

// Copies and fills. A copy into pinned memory arrives only when the host has waited for it, and a
// copy out of pinned memory reads its source only when it runs.

#include "tests/simulated_gpu/streams.h"

namespace twinrun::simulated {

void copy(void* to, const void* from, std::size_t size, Stream& stream);
void fill(void* memory, int value, std::size_t size, Stream& stream);

/// Makes the copies that come before `clock` visible to the host.
void deliver_copies(const Clock& clock);

}  // namespace twinrun::simulated
