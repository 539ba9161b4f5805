#include "kernels/fingerprint/fingerprint_vectors.h"

#include <algorithm>
#include <cmath>

namespace twinrun::kernels {
namespace {

// Both loops sum hash_term, with its multiplications by the index turned into running sums.

template <class T>
    requires(sizeof(T) == 8)
RunHash hash_loop(const Run run) {
    const T* const elements = static_cast<const T*>(run.data);
    std::uint64_t key = (run.first_index + 1) * golden_step;
    std::uint64_t hash = 0;
    std::uint64_t largest = 0;
    for (std::int64_t at = 0; at < run.count; ++at, key += run.index_step * golden_step) {
        const auto bits = bit_cast<BitsOf<T>>(elements[at]);
        hash += mix(bits + key);
        largest = larger<std::uint64_t>(largest, magnitude_bits(bits));
    }
    return {hash, largest};
}

template <class T>
    requires(sizeof(T) < 8)
RunHash hash_loop(const Run run) {
    const T* const elements = static_cast<const T*>(run.data);
    std::uint64_t hash = 0;
    std::uint32_t largest = 0;
    const auto magnitude_at = [elements](std::int64_t at) -> std::uint32_t {
        return magnitude_bits(bit_cast<BitsOf<T>>(elements[at]));
    };
    if (run.first_index >> 32 != (run.first_index + run.count * run.index_step) >> 32) {
        for (std::int64_t at = 0; at < run.count; ++at) {  // The index crosses a multiple of 2^32.
            hash += hash_term(elements[at], run.first_index + at * run.index_step);
            largest = larger(largest, magnitude_at(at));
        }
        return {hash, largest};
    }
    const auto step = static_cast<std::uint32_t>(run.index_step);
    std::uint32_t low_key = NarrowTerm::low_key(run.first_index);
    std::uint32_t high_key = NarrowTerm::high_key(run.first_index);
    std::uint32_t high = 0;
    for (std::int64_t at = 0; at < run.count; ++at) {
        const NarrowTerm term(bit_cast<BitsOf<T>>(elements[at]), low_key, high_key);
        hash += term.low;
        high += term.high;
        largest = larger(largest, magnitude_at(at));
        low_key += step * NarrowTerm::low_step;
        high_key += step * NarrowTerm::high_step;
    }
    return {hash + (std::uint64_t{high} << 32), largest};
}

template <class T>
Fingerprint sketch_one_by_one(const Run& run, std::int64_t begin, std::int64_t end) {
    Fingerprint result;
    for (std::int64_t at = begin; at < end; ++at) {
        add_to_sums(static_cast<double>(widen(static_cast<const T*>(run.data)[at])),
                    BlockPattern((run.first_index + at) / sketch_size),
                    static_cast<int>((run.first_index + at) % sketch_size), result,
                    [&](int sum) -> double& { return result.sketch[sum]; });
    }
    return result;
}

/// Assumes that every element is finite; the sum of squares is not finite if one was not.
template <class T>
Fingerprint sketch_whole_blocks(const Run run) {
    // One row of sums for each rotation, so that a block is added without moving its elements.
    alignas(64) std::array<std::array<double, sketch_size>, sketch_size> sums{};
    alignas(64) std::array<double, sketch_size> squares{};
    for (std::int64_t block = 0; block < run.count / sketch_size; ++block) {
        const T* const elements = static_cast<const T*>(run.data) + block * sketch_size;
        const BlockPattern pattern(run.first_index / sketch_size + block);
        auto& row = sums[pattern.rotation()];
#pragma omp simd
        for (std::uint64_t slot = 0; slot < sketch_size; ++slot) {
            const auto value = static_cast<double>(widen(elements[slot]));
            squares[slot] += value * value;
            row[slot] += pattern.with_sign(value, slot);
        }
    }
    Fingerprint result;
    for (int rotation = 0; rotation < sketch_size; ++rotation) {
        result.sum_of_squares += squares[rotation];
        // With the row copied twice in a line, any rotation of it is contiguous.
        std::array<double, std::size_t{2} * sketch_size> twice;  // NOLINT(*-member-init)
        std::ranges::copy(sums[rotation], std::ranges::copy(sums[rotation], twice.begin()).out);
#pragma omp simd
        for (int sum = 0; sum < sketch_size; ++sum) {
            result.sketch[sum] += twice[sketch_size - rotation + sum];
        }
    }
    return result;
}

}  // namespace

RunHash hash_run(const Run& run, InstructionSet instructions) {
    return visit_element(run.type, [&]<class T>(T /*element*/) {
        return run_with(instructions, [&] { return hash_loop<T>(run); });
    });
}

Fingerprint sketch_run(const Run& run, InstructionSet instructions) {
    return visit_element(run.type, [&]<class T>(T /*element*/) {
        constexpr std::int64_t worth_vectorising = 128;
        if (run.count >= worth_vectorising) {
            const std::int64_t begin = -run.first_index & (sketch_size - 1);
            const std::int64_t end = run.count - (run.count - begin) % sketch_size;
            const Run blocks{static_cast<const T*>(run.data) + begin, run.type, end - begin,
                             run.first_index + begin};
            auto result = run_with(instructions, [&] { return sketch_whole_blocks<T>(blocks); });
            if (std::isfinite(result.sum_of_squares)) {
                result += sketch_one_by_one<T>(run, 0, begin);
                return result += sketch_one_by_one<T>(run, end, run.count);
            }
        }
        return sketch_one_by_one<T>(run, 0, run.count);
    });
}

}  // namespace twinrun::kernels
