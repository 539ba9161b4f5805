#pragma once

// What the host tells the fingerprint kernel, and what it gets back. One launch takes many tensors.
// Each is one job or a few, and each job has thread blocks of its own.

#include <array>

#include "kernels/fingerprint/fingerprint_terms.h"

namespace twinrun::kernels::cuda {

constexpr int vector_bytes = 16;

/// A job's loads are numbered in the order of memory, so that neighbouring threads read
/// neighbouring bytes whatever the layout. Going outwards through the dimensions, the number is
/// divided by the size of the previous one, and each quotient adds to the load's offset and to its
/// logical index.
struct WalkDimension {
    /// A division by multiplication: n / size = (high_half(n * multiplier) + n) >> shift.
    std::uint32_t multiplier;
    std::uint32_t shift;
    // Both steps may wrap around, since each subtracts what the previous dimension overcounts.
    std::uint32_t offset_step;  ///< In loads.
    std::uint32_t index_step;
};

/// An optional second hash, taken in the same pass so that the elements are read only once.
enum class SecondHash : std::uint8_t {
    none,
    signs,     ///< The hash of the boolean tensor `elements > 0`.
    unordered  ///< The hash with every index taken as 0, which ignores the elements' order.
};

struct JobHashes {
    std::uint64_t hash;
    std::uint64_t second_hash;
    std::uint64_t sample;  ///< A hash of 32 elements, to notice later whether they have changed.
    std::uint64_t largest_magnitude;
};

struct JobCounts {
    std::int64_t nan_count;
    std::int64_t infinity_count;
    double sum_of_squares;
};

/// For a job without a sketch, only `hashes` is allocated.
struct JobResult {
    JobHashes hashes;
    JobCounts counts;
    std::array<double, sketch_size> sketch;
};

/// Up to 2^30 elements whose logical indices share their upper 32 bits.
struct FingerprintJob {
    const void* data;
    JobResult* result;
    /// If not null, an earlier result for these elements. It is reused if the sample is unchanged.
    const JobResult* earlier;
    std::int64_t first_index;
    std::uint32_t loads;
    std::uint32_t index_step;  ///< The difference in logical index between neighbours in a vector.
    std::uint16_t end_block;   ///< The job's blocks start where those of the previous job end.
    std::uint8_t first_dimension;
    std::uint8_t rank;
    ElementType type;
    bool loads_vectors;  ///< Whether each load is a 16-byte vector, and not a single element.
    bool has_sketch;
    SecondHash second_hash;
};

/// Sized to stay within the 4 KiB that every driver allows for a kernel's arguments.
struct FingerprintJobs {
    static constexpr int most_threads = 128;
    static constexpr int most_jobs = 56;
    static constexpr int most_dimensions = 84;
    static constexpr int most_blocks = 4096;

    JobResult* block_totals;
    std::uint32_t* finished_blocks;  ///< A counter for each job, which is zero between launches.
    std::array<FingerprintJob, most_jobs> jobs;
    std::array<WalkDimension, most_dimensions> dimensions;
};
static_assert(sizeof(FingerprintJobs) <= 4096);

// Two kernels, because sketches take 32 KiB of shared memory, which leaves room for fewer blocks.
struct TakeHashes : FingerprintJobs {};
struct TakeSketches : FingerprintJobs {};

}  // namespace twinrun::kernels::cuda
