#pragma once

// The inner loops of the CPU's fingerprint, compiled once for each instruction set.

#include "kernels/fingerprint/fingerprint.h"

namespace twinrun::kernels {

/// Adjacent elements in memory, whose logical indices are first_index, first_index + index_step, …
struct Run {
    const void* data;
    ElementType type;
    std::int64_t count;
    std::int64_t first_index;
    std::int64_t index_step = 1;
};

struct RunHash {
    std::uint64_t hash = 0;
    std::uint64_t largest_magnitude = 0;
};

RunHash hash_run(const Run& run, InstructionSet instructions);

/// Computes all but the hash. The run's index step must be 1.
Fingerprint sketch_run(const Run& run, InstructionSet instructions);

}  // namespace twinrun::kernels
