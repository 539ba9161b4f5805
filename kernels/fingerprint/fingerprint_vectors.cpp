#include "kernels/fingerprint/fingerprint_vectors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace twinrun::kernels {
namespace {

// The fast loops sum hash_term, with its multiplications by the index turned into running sums.

/// Sums the terms of narrow elements in 32-bit lanes, which is a third faster than widening them.
template <class Words>
class NarrowSums {
public:
    explicit NarrowSums(std::int64_t index_step) : step_(static_cast<std::uint32_t>(index_step)) {
        for (int lane = 0; lane < lanes; ++lane) {
            low_offsets_[lane] = lane * step_ * NarrowTerm::low_step;
            high_offsets_[lane] = lane * step_ * NarrowTerm::high_step;
        }
    }

    static constexpr int lanes = sizeof(Words) / sizeof(std::uint32_t);
    /// A lane can take this many terms before its carries are lost.
    static constexpr std::int64_t most_elements = std::int64_t{lanes} << 16;

    /// The count is a multiple of `lanes`, and the indices cross no multiple of 2^32.
    template <Hashed What, class T>
    void add(const T* elements, std::int64_t count, std::int64_t first_index,
             std::uint32_t largest_positive) {
        constexpr std::int64_t ahead = 4096 / sizeof(T);
        Words low_keys = low_offsets_ + NarrowTerm::low_key(first_index);
        Words high_keys = high_offsets_ + NarrowTerm::high_key(first_index);
        for (std::int64_t at = 0; at < count; at += lanes) {
            __builtin_prefetch(elements + at + ahead);
            Words words;
            for (int lane = 0; lane < lanes; ++lane) {
                words[lane] = bit_cast<BitsOf<T>>(elements[at + lane]);
            }
            if constexpr (What == Hashed::signs) {
                words = words - 1 < largest_positive ? Words{} + 1 : Words{};
            }
            const NarrowTerms<Words> terms(words, low_keys, high_keys);
            low_ += terms.low;
            top_of_low_ += terms.low >> 16;
            high_ += terms.high;
            words &= magnitude_bits(std::numeric_limits<BitsOf<T>>::max());
            largest_ = largest_ < words ? words : largest_;
            low_keys += lanes * step_ * NarrowTerm::low_step;
            high_keys += lanes * step_ * NarrowTerm::high_step;
        }
    }

    [[nodiscard]] RunHash total() const {
        RunHash total;
        for (int lane = 0; lane < lanes; ++lane) {
            const std::uint32_t bottom_of_low = low_[lane] - (top_of_low_[lane] << 16);
            total += {(std::uint64_t{high_[lane]} << 32) +
                          (std::uint64_t{top_of_low_[lane]} << 16) + bottom_of_low,
                      largest_[lane]};
        }
        return total;
    }

private:
    // How far each lane's keys are from the first lane's.
    Words low_offsets_{};
    Words high_offsets_{};
    Words low_{};
    Words top_of_low_{};  ///< Together with `low_`, this gives the sum's carries.
    Words high_{};
    Words largest_{};
    std::uint32_t step_;
};

template <class T>
RunHash hash_wide_elements(const Run run) {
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

/// Hashes the run from element `begin` on.
template <Hashed What, class T>
RunHash hash_one_by_one(const Run run, std::int64_t begin) {
    const T* const elements = static_cast<const T*>(run.data);
    const std::uint64_t largest_positive = largest_positive_bits(run.type, 8 * sizeof(T));
    std::uint64_t hash = 0;
    BitsOf<T> largest = 0;
    for (std::int64_t at = begin; at < run.count; ++at) {
        const auto bits = bit_cast<BitsOf<T>>(elements[at]);
        const std::int64_t index = run.first_index + at * run.index_step;
        hash += What == Hashed::signs ? hash_term(bits != 0 && bits <= largest_positive, index)
                                      : hash_term(bits, index);
        largest = larger(largest, magnitude_bits(bits));
    }
    return {hash, largest};
}

template <class T>
Run run_at(const Rows& rows, std::int64_t row) {
    Run run = rows.first;
    run.data = static_cast<const T*>(run.data) + row * rows.stride;
    run.first_index += row * rows.index_step;
    return run;
}

template <Hashed What, class T, class Words>
    requires(sizeof(T) == 8)
RunHash hash_loop(const Rows rows) {
    RunHash total;
    for (std::int64_t row = 0; row < rows.count; ++row) {
        const Run run = run_at<T>(rows, row);
        total +=
            What == Hashed::bits ? hash_wide_elements<T>(run) : hash_one_by_one<What, T>(run, 0);
    }
    return total;
}

template <Hashed What, class T, class Words>
    requires(sizeof(T) < 8)
RunHash hash_loop(const Rows rows) {
    using Sums = NarrowSums<Words>;
    const auto largest_positive =
        static_cast<std::uint32_t>(largest_positive_bits(rows.first.type, 8 * sizeof(T)));
    RunHash total;
    Sums sums(rows.first.index_step);
    std::int64_t room = Sums::most_elements;
    for (std::int64_t row = 0; row < rows.count; ++row) {
        const Run run = run_at<T>(rows, row);
        const bool has_regular_keys =
            run.first_index >> 32 == (run.first_index + run.count * run.index_step) >> 32;
        std::int64_t done = 0;
        while (has_regular_keys && run.count - done >= Sums::lanes) {
            const std::int64_t count =
                std::min(room, (run.count - done) / Sums::lanes * Sums::lanes);
            sums.template add<What>(static_cast<const T*>(run.data) + done, count,
                                    run.first_index + done * run.index_step, largest_positive);
            done += count;
            if (room -= count; room == 0) {
                total += std::exchange(sums, Sums(run.index_step)).total();
                room = Sums::most_elements;
            }
        }
        if (done < run.count) {
            total += hash_one_by_one<What, T>(run, done);
        }
    }
    return total += sums.total();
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

RunHash hash_rows(const Rows& rows, Hashed hashed, InstructionSet instructions) {
    return visit_element(rows.first.type, [&]<class T>(T /*element*/) {
        return run_with_vectors(instructions, [&]<class Words>(const Words* /*tag*/) {
            return hashed == Hashed::signs ? hash_loop<Hashed::signs, T, Words>(rows)
                                           : hash_loop<Hashed::bits, T, Words>(rows);
        });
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
