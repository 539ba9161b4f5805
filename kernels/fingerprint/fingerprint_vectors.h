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

    RunHash& operator+=(const RunHash& other) {
        hash += other.hash;
        largest_magnitude = larger(largest_magnitude, other.largest_magnitude);
        return *this;
    }
};

/// Equally long runs at regular distances, as the pixels of a channels-last image are.
struct Rows {
    Run first;
    std::int64_t count = 1;
    std::int64_t stride = 0;      ///< In elements, from one run's start to the next one's.
    std::int64_t index_step = 0;  ///< From one run's first index to the next one's.
};

/// What is hashed of each element. A sign is the byte 1 for a number above zero, and otherwise 0.
enum class Hashed : std::uint8_t { bits, signs };

RunHash hash_rows(const Rows& rows, Hashed hashed, InstructionSet instructions);

/// Computes all but the hash. The run's index step must be 1.
Fingerprint sketch_run(const Run& run, InstructionSet instructions);

}  // namespace twinrun::kernels
