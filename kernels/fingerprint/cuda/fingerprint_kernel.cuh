#pragma once

// The fingerprint on a GPU, in one launch. Each block adds up its threads' shares and writes its
// total; the block of a job that finishes last adds those totals up.
//
// Summation order: fixed by the number of blocks, so a sketch repeats on one card. The only atomic
// is the integer that counts finished blocks.

#include "kernels/fingerprint/cuda/fingerprint_loops.cuh"

namespace twinrun::kernels::cuda {

constexpr std::uint32_t warp_size = 32;

template <class T>
T sum_over_warp(T value) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    return value;
}

inline std::uint64_t largest_in_warp(std::uint64_t value) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value = larger<std::uint64_t>(value, __shfl_xor_sync(~0U, value, distance));
    }
    return value;
}

/// Hashes 32 elements that are spread over the job. Every warp that calls it gets the same value.
inline std::uint64_t sample_of(const JobShare& share) {
    const FingerprintJob& job = share.job;
    const std::uint32_t lane = threadIdx.x % warp_size;
    const auto load =
        static_cast<std::uint32_t>(std::uint64_t{job.loads - 1} * lane / (warp_size - 1));
    const std::uint32_t offset = share.place_of(load, job.rank).offset;
    return sum_over_warp(visit_element(job.type, [&]<class T>(T /*element*/) {
        const std::uint64_t elements_a_load = job.loads_vectors ? vector_bytes / sizeof(T) : 1;
        return draw(static_cast<const BitsOf<T>*>(job.data)[offset * elements_a_load], lane);
    }));
}

/// All threads of the block must call this. They agree on the answer even if another stream writes.
inline bool is_unchanged(const JobShare& share) {
    __shared__ bool has_its_sample;
    if (threadIdx.x < warp_size) {
        if (const std::uint64_t sample = sample_of(share); threadIdx.x == 0) {
            has_its_sample = sample == share.job.earlier->hashes.sample;
        }
    }
    __syncthreads();
    return has_its_sample;
}

/// All threads of the block must call this. `columns` is null for a job without a sketch.
inline void write_block_total(ThreadTotals totals, const SketchColumns* columns,
                              JobResult& result) {
    __shared__ std::array<JobHashes, block_size / warp_size> hashes_of_warps;
    __shared__ std::array<JobCounts, block_size / warp_size> counts_of_warps;
    const JobHashes hashes{sum_over_warp(totals.hash), sum_over_warp(totals.second_hash), 0,
                           largest_in_warp(totals.largest_magnitude)};
    JobCounts counts{};
    if (columns != nullptr) {
        counts = {sum_over_warp(totals.counts.nan_count),
                  sum_over_warp(totals.counts.infinity_count),
                  sum_over_warp(totals.counts.sum_of_squares)};
    }
    if (threadIdx.x % warp_size == 0) {
        hashes_of_warps[threadIdx.x / warp_size] = hashes;
        counts_of_warps[threadIdx.x / warp_size] = counts;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        totals = {};
        for (std::uint32_t warp = 0; warp < block_size / warp_size; ++warp) {
            totals.add(hashes_of_warps[warp], counts_of_warps[warp]);
        }
        result.hashes.hash = totals.hash;
        result.hashes.second_hash = totals.second_hash;
        result.hashes.largest_magnitude = totals.largest_magnitude;
        if (columns != nullptr) {
            result.counts = totals.counts;
        }
    }
    if (columns != nullptr && threadIdx.x < sketch_size) {
        double sum = 0;
        for (std::uint32_t column = 0; column < block_size; ++column) {
            // Each thread starts at another column, so that they read different memory banks.
            sum += (*columns)[threadIdx.x][(column + threadIdx.x) % block_size];
        }
        result.sketch[threadIdx.x] = sum;
    }
}

/// All threads of the block must call this, after the block's total has been written.
inline bool finishes_last(std::uint32_t& finished_blocks, std::uint32_t blocks) {
    __shared__ bool is_last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = atomicInc(&finished_blocks, blocks - 1) == blocks - 1;  // The last wraps it to 0.
        __threadfence();
    }
    __syncthreads();
    return is_last;
}

inline void clear_own_column(SketchColumns& columns) {
    for (int sum = 0; sum < sketch_size; ++sum) {
        columns[sum][threadIdx.x] = 0;
    }
}

/// This thread's share of the blocks' totals. __ldcg reads past this multiprocessor's own cache,
/// which does not see what other multiprocessors have written.
inline ThreadTotals read_block_totals(const JobResult* block_totals, std::uint32_t blocks,
                                      SketchColumns* columns) {
    ThreadTotals totals;
    if (columns != nullptr) {
        clear_own_column(*columns);
    }
    for (std::uint32_t block = threadIdx.x; block < blocks; block += block_size) {
        const JobResult& part = block_totals[block];
        JobCounts counts{};
        if (columns != nullptr) {
            counts = {__ldcg(&part.counts.nan_count), __ldcg(&part.counts.infinity_count),
                      __ldcg(&part.counts.sum_of_squares)};
            for (int sum = 0; sum < sketch_size; ++sum) {
                (*columns)[sum][threadIdx.x] += __ldcg(&part.sketch[sum]);
            }
        }
        totals.add({__ldcg(&part.hashes.hash), __ldcg(&part.hashes.second_hash), 0,
                    __ldcg(&part.hashes.largest_magnitude)},
                   counts);
    }
    return totals;
}

template <bool Sketches>
void run_job_of_this_block(const FingerprintJobs& launch, SketchColumns* shared_columns) {
    int number = 0;
    std::uint32_t first_block = 0;
    for (; blockIdx.x >= launch.jobs[number].end_block; ++number) {
        first_block = launch.jobs[number].end_block;
    }
    const FingerprintJob& job = launch.jobs[number];
    const std::uint32_t blocks = job.end_block - first_block;
    const JobShare share{job, &launch.dimensions[job.first_dimension],
                         (blockIdx.x - first_block) * block_size + threadIdx.x,
                         blocks * block_size};
    SketchColumns* const columns = job.has_sketch ? shared_columns : nullptr;

    if (job.earlier != nullptr && is_unchanged(share)) {
        // Blocks can disagree on `is_unchanged` if the program races with this read. Each must
        // still increment the counter, or the counter would be wrong for every later job.
        if (threadIdx.x == 0 &&
            atomicInc(&launch.finished_blocks[number], blocks - 1) == blocks - 1) {
            job.result->hashes = job.earlier->hashes;
            if (job.has_sketch) {
                *job.result = *job.earlier;
            }
        }
        return;
    }

    ThreadTotals totals;
    if (columns == nullptr) {
        totals = read_hashes(share);
    } else if constexpr (Sketches) {
        clear_own_column(*columns);
        totals = read_hashes_and_sketch(share, *columns);
    }
    if (blocks > 1) {
        write_block_total(totals, columns, launch.block_totals[blockIdx.x]);
        if (!finishes_last(launch.finished_blocks[number], blocks)) {
            return;
        }
        totals = read_block_totals(launch.block_totals + first_block, blocks, columns);
    }
    write_block_total(totals, columns, *job.result);
    if (threadIdx.x < warp_size) {
        if (const std::uint64_t sample = sample_of(share); threadIdx.x == 0) {
            job.result->hashes.sample = sample;
        }
    }
}

inline void run_kernel(const TakeHashes& launch) {
    run_job_of_this_block<false>(launch, nullptr);
}

inline void run_kernel(const TakeSketches& launch) {
    __shared__ SketchColumns columns;
    run_job_of_this_block<true>(launch, &columns);
}

}  // namespace twinrun::kernels::cuda
