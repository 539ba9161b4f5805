#pragma once

// One thread's share of a fingerprint job. fingerprint_kernel.cuh adds the shares up.

#include "kernels/fingerprint/cuda/fingerprint_jobs.h"

namespace twinrun::kernels::cuda {

constexpr std::uint32_t block_size = FingerprintJobs::most_threads;

/// A column of sums for each thread of the block, in shared memory: registers cannot be indexed.
using SketchColumns = std::array<std::array<double, block_size>, sketch_size>;

struct ThreadTotals {
    std::uint64_t hash = 0;
    std::uint64_t second_hash = 0;
    std::uint64_t largest_magnitude = 0;
    JobCounts counts{};

    void add(const JobHashes& hashes, const JobCounts& more) {
        hash += hashes.hash;
        second_hash += hashes.second_hash;
        largest_magnitude = larger(largest_magnitude, hashes.largest_magnitude);
        counts.nan_count += more.nan_count;
        counts.infinity_count += more.infinity_count;
        counts.sum_of_squares += more.sum_of_squares;
    }
};

struct LoadPlace {
    std::uint32_t offset;
    std::uint32_t index;  ///< The lower half of the first element's logical index.
};

/// A job as one thread sees it.
struct JobShare {
    const FingerprintJob& job;
    const WalkDimension* dimensions;
    std::uint32_t first_load;
    std::uint32_t load_step;

    [[nodiscard]] LoadPlace place_of(std::uint32_t load, int rank) const {
        LoadPlace place{
            load * dimensions[0].offset_step,
            load * dimensions[0].index_step + static_cast<std::uint32_t>(job.first_index)};
        for (int at = 1; at < rank; ++at) {
            const WalkDimension& dimension = dimensions[at];
            load = (__umulhi(load, dimension.multiplier) + load) >> dimension.shift;
            place.offset += load * dimension.offset_step;
            place.index += load * dimension.index_step;
        }
        return place;
    }

    [[nodiscard]] std::int64_t whole_index(std::uint32_t lower_half) const {
        return job.first_index >> 32 << 32 | lower_half;
    }
};

/// The elements of one load, which come out in order.
template <class Bits>
struct Loaded {
    std::uint64_t low;
    std::uint64_t high;

    /// Shifts the elements out, because indexing them would move them from registers to memory.
    Bits take_next() {
        const auto next = static_cast<Bits>(low);
        if constexpr (sizeof(Bits) == 8) {
            low = high;
        } else {
            low = low >> 8 * sizeof(Bits) | high << (64 - 8 * sizeof(Bits));
            high >>= 8 * sizeof(Bits);
        }
        return next;
    }
};

template <class Bits>
Loaded<Bits> load_vector(const void* data, std::uint32_t offset) {
    const uint4 vector = __ldg(static_cast<const uint4*>(data) + offset);
    return {std::uint64_t{vector.y} << 32 | vector.x, std::uint64_t{vector.w} << 32 | vector.z};
}

/// Adds the `count` elements of a load to the job's second hash and sketch. Only a sketch needs T
/// to be the elements' own type. With a constant `count`, the compiler unrolls the loops.
template <class T, bool Sketches>
void add_extras(const JobShare& share, Loaded<BitsOf<T>> loaded, int count,
                std::uint32_t first_index, ThreadTotals& totals, SketchColumns* columns) {
    const FingerprintJob& job = share.job;
    if (job.second_hash != SecondHash::none) {
        const auto largest = static_cast<BitsOf<T>>(largest_positive_bits(job.type, 8 * sizeof(T)));
        Loaded<BitsOf<T>> elements = loaded;
        for (int at = 0; at < count; ++at) {
            const BitsOf<T> bits = elements.take_next();
            totals.second_hash +=
                job.second_hash == SecondHash::unordered
                    ? hash_term(bits, 0)
                    : hash_term(bits != 0 && bits <= largest,
                                share.whole_index(first_index + at * job.index_step));
        }
    }
    if constexpr (Sketches) {
        BlockPattern pattern(0);
        for (int at = 0; at < count; ++at) {
            const std::uint32_t index = first_index + at * job.index_step;
            const std::uint32_t slot = index % sketch_size;
            if (const bool enters_a_block = at == 0 || slot < job.index_step; enters_a_block) {
                pattern = BlockPattern(share.whole_index(index) / sketch_size);
            }
            add_to_sums(static_cast<double>(widen(bit_cast<T>(loaded.take_next()))), pattern,
                        static_cast<int>(slot), totals.counts,
                        [&](int sum) -> double& { return (*columns)[sum][threadIdx.x]; });
        }
    }
}

/// Reads `InFlight` vectors per iteration while that many are left, and returns the next load.
/// Memory is only kept busy if each thread requests several vectors before it uses the first.
template <class Bits, int Rank, int InFlight, class AddExtras>
std::uint32_t read_vectors_from(std::uint32_t load, const JobShare& share, std::uint64_t& hash,
                                std::uint32_t& largest, const AddExtras& add_extras) {
    const FingerprintJob job = share.job;
    std::array<WalkDimension, Rank> dimensions{};
    for (unsigned at = 0; at < unsigned{Rank}; ++at) {
        dimensions[at] = at < job.rank ? share.dimensions[at] : WalkDimension{};
    }
    const JobShare in_registers{job, &dimensions[0], load, share.load_step};
#pragma unroll 1
    for (; load + (InFlight - 1) * share.load_step < job.loads;
         load += InFlight * share.load_step) {
        std::array<Loaded<Bits>, InFlight> vectors{};
        std::array<std::uint32_t, InFlight> indices{};
#pragma unroll
        for (int turn = 0; turn < InFlight; ++turn) {
            const LoadPlace place = in_registers.place_of(load + turn * share.load_step, Rank);
            vectors[turn] = load_vector<Bits>(job.data, place.offset);
            indices[turn] = place.index;
        }
#pragma unroll
        for (int turn = 0; turn < InFlight; ++turn) {
            add_extras(vectors[turn], indices[turn]);
            // This is hash_term, with its multiplications by the index turned into running sums.
            std::uint32_t low_key = NarrowTerm::low_key(in_registers.whole_index(indices[turn]));
            std::uint32_t high_key = NarrowTerm::high_key(in_registers.whole_index(indices[turn]));
#pragma unroll
            for (std::size_t at = 0; at < vector_bytes / sizeof(Bits); ++at) {
                const Bits bits = vectors[turn].take_next();
                hash += NarrowTerm(bits, low_key, high_key).joined();
                largest = larger<std::uint32_t>(largest, magnitude_bits(bits));
                low_key += job.index_step * NarrowTerm::low_step;
                high_key += job.index_step * NarrowTerm::high_step;
            }
        }
    }
    return load;
}

template <class Bits, int Rank, int InFlight, class AddExtras>
void read_vectors(const JobShare& share, ThreadTotals& totals, const AddExtras& add_extras) {
    std::uint64_t hash = 0;
    std::uint32_t largest = 0;
    const std::uint32_t rest =
        read_vectors_from<Bits, Rank, InFlight>(share.first_load, share, hash, largest, add_extras);
    read_vectors_from<Bits, Rank, 1>(rest, share, hash, largest, add_extras);
    totals.hash = hash;
    totals.largest_magnitude = largest;
}

/// The slow loop, which handles any rank and type, and jobs that load single elements.
template <class T, bool Sketches>
ThreadTotals read_any_layout(const JobShare& share, SketchColumns* columns) {
    using Bits = BitsOf<T>;
    const FingerprintJob& job = share.job;
    const int count = job.loads_vectors ? vector_bytes / sizeof(T) : 1;
    ThreadTotals totals;
    for (std::uint32_t load = share.first_load; load < job.loads; load += share.load_step) {
        const LoadPlace place = share.place_of(load, job.rank);
        Loaded<Bits> elements =
            job.loads_vectors
                ? load_vector<Bits>(job.data, place.offset)
                : Loaded<Bits>{__ldg(static_cast<const Bits*>(job.data) + place.offset), 0};
#pragma unroll 1
        for (int at = 0; at < count; ++at) {
            const Bits bits = elements.take_next();
            const std::uint32_t index = place.index + at * job.index_step;
            totals.hash += hash_term(bits, share.whole_index(index));
            totals.largest_magnitude =
                larger<std::uint64_t>(totals.largest_magnitude, magnitude_bits(bits));
            add_extras<T, Sketches>(share, {bits, 0}, 1, index, totals, columns);
        }
    }
    return totals;
}

/// Nearly all bytes of a training are 16-bit or 32-bit floats that are contiguous, transposed or
/// channels-last. Those get unrolled loops; unrolling the rest too would take a minute to compile.
template <class T, bool Sketches>
ThreadTotals read_as(const JobShare& share, SketchColumns* columns) {
    using Bits = BitsOf<T>;
    constexpr bool is_common = (sizeof(T) == 2 || sizeof(T) == 4) &&
                               !std::is_same_v<T, std::int16_t> && !std::is_same_v<T, std::int32_t>;
    const FingerprintJob& job = share.job;
    if constexpr (is_common) {
        if (job.loads_vectors && job.rank <= 3) {
            ThreadTotals totals;
            if constexpr (!Sketches) {
                if (job.second_hash == SecondHash::none) {
                    constexpr int in_flight = sizeof(T) == 4 ? 4 : 2;
                    const auto nothing = [](Loaded<Bits> /*vector*/, std::uint32_t /*index*/) {};
                    if (job.rank == 1) {
                        read_vectors<Bits, 1, in_flight>(share, totals, nothing);
                    } else {
                        read_vectors<Bits, 3, in_flight>(share, totals, nothing);
                    }
                    return totals;
                }
            }
            read_vectors<Bits, 3, 2>(share, totals, [&](Loaded<Bits> vector, std::uint32_t index) {
                add_extras<T, Sketches>(share, vector, vector_bytes / sizeof(T), index, totals,
                                        columns);
            });
            return totals;
        }
    }
    return read_any_layout<T, Sketches>(share, columns);
}

inline ThreadTotals read_hashes(const JobShare& share) {
    switch (size_of(share.job.type)) {
        case 1:
            return read_as<std::uint8_t, false>(share, nullptr);
        case 2:
            return read_as<std::uint16_t, false>(share, nullptr);
        case 4:
            return read_as<std::uint32_t, false>(share, nullptr);
        default:
            return read_as<std::uint64_t, false>(share, nullptr);
    }
}

inline ThreadTotals read_hashes_and_sketch(const JobShare& share, SketchColumns& columns) {
    return visit_element(share.job.type,
                         [&]<class T>(T /*element*/) { return read_as<T, true>(share, &columns); });
}

}  // namespace twinrun::kernels::cuda
