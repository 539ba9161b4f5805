#pragma once

// Copies and fills. One into pinned memory arrives only when the host has waited for it, and one
// out of pinned memory reads it only when it runs.

#include "tests/simulated_gpu/streams.h"

namespace twinrun::simulated {

void copy(void* to, const void* from, std::size_t size, Stream& stream);
void fill(void* memory, int value, std::size_t size, Stream& stream);

/// Lets the host see the copies that come before that point.
void deliver_copies(const Clock& clock);

}  // namespace twinrun::simulated
