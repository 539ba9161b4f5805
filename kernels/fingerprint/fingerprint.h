#pragma once

// The hash is a wrapping sum of mix(bits, logical index). A sum does not care in which order it is
// taken, so the hash is the same for every device, thread count and memory layout; mix is a
// bijection, so changing one element always changes it.
//
// The sketch is a count sketch: each element is added, with a fixed random sign, to one of 32
// float64 sums. It is linear, so the distance of two sketches estimates that of their tensors, as
// well as 32 dense projections would and at a 32nd of the cost. Its last bits depend on the device.

#include <array>
#include <cstdint>

#include "kernels/device/instruction_sets.h"
#include "kernels/device/strided_view.h"
#include "kernels/fingerprint/fingerprint_terms.h"

namespace twinrun::kernels {

enum class Detail : std::uint8_t {
    hash_only,
    full,
    without_hash,
    signs  ///< Only a hash of which elements are above zero, as if of a tensor of booleans.
};

/// NaNs and infinities are hashed and counted, and left out of the float sums.
struct Fingerprint {
    std::uint64_t hash = 0;
    std::int64_t nan_count = 0;
    std::int64_t infinity_count = 0;
    double sum_of_squares = 0;
    std::array<double, sketch_size> sketch{};
    /// The largest of the elements' `magnitude_bits`. It comes with the hash, from the same pass.
    std::uint64_t largest_magnitude = 0;

    Fingerprint& operator+=(const Fingerprint& other) {
        hash += other.hash;
        largest_magnitude = larger(largest_magnitude, other.largest_magnitude);
        nan_count += other.nan_count;
        infinity_count += other.infinity_count;
        sum_of_squares += other.sum_of_squares;
        for (int sum = 0; sum < sketch_size; ++sum) {
            sketch[sum] += other.sketch[sum];
        }
        return *this;
    }
};

/// For memory on a GPU, use cuda/fingerprint_queue.h instead.
Fingerprint fingerprint_on_cpu(const StridedView& view, Detail detail, int threads = 1,
                               InstructionSet instructions = best_instruction_set());

/// Hashes a contiguous view with every index taken as 0, which ignores the elements' order.
std::uint64_t unordered_hash_on_cpu(const StridedView& view);

}  // namespace twinrun::kernels
