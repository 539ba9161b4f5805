#pragma once

// The definition of the fingerprint, as work items. The logical indices are cut into blocks of 32.
// Each block sends one element to each sketch sum, so a work item (a lane) keeps a single sum in a
// register while a warp still reads whole blocks. Lanes are then folded in a fixed order.

#include "kernels/fingerprint.h"

namespace twinrun::kernels {

/// The halves of a term for an element of up to 32 bits. Vector units without AVX-512 multiply
/// 32-bit numbers three times as fast as 64-bit ones.
struct NarrowTerm {
    static constexpr std::uint32_t low_step = 0x9e3779b1;
    static constexpr std::uint32_t high_step = 0x27d4eb2f;

    /// MurmurHash3's finalizer, a bijection, and for the high half one more round under another
    /// key.
    TWINRUN_HOST_DEVICE NarrowTerm(std::uint32_t bits, std::uint32_t low_key,
                                   std::uint32_t high_key)
        : low(bits + low_key) {
        low = (low ^ (low >> 16)) * 0x85ebca6b;
        low = (low ^ (low >> 13)) * 0xc2b2ae35;
        low ^= low >> 16;
        high = (low ^ high_key) * 0x165667b1;
        high ^= high >> 15;
    }

    TWINRUN_HOST_DEVICE static std::uint32_t low_key(std::int64_t index) {
        return static_cast<std::uint32_t>(index + 1) * low_step;
    }
    TWINRUN_HOST_DEVICE static std::uint32_t high_key(std::int64_t index) {
        return static_cast<std::uint32_t>(index + 1) * high_step +
               static_cast<std::uint32_t>(index >> 32) * low_step;
    }

    std::uint32_t low;
    std::uint32_t high = 0;
};

template <class T>
TWINRUN_HOST_DEVICE std::uint64_t hash_term(T element, std::int64_t index) {
    if constexpr (sizeof(T) == 8) {
        return draw(bit_cast<BitsOf<T>>(element), index);
    } else {
        const NarrowTerm term(bit_cast<BitsOf<T>>(element), NarrowTerm::low_key(index),
                              NarrowTerm::high_key(index));
        return std::uint64_t{term.high} << 32 | term.low;
    }
}

/// How one block enters the sketch. The rotation keeps a column of a matrix, whose indices are
/// often all equal modulo 32, from landing in a single sum.
class BlockPattern {
public:
    TWINRUN_HOST_DEVICE explicit BlockPattern(std::int64_t block) : bits_(draw(0, block)) {}

    /// The element in slot s goes to sum (s + rotation) % 32.
    [[nodiscard]] TWINRUN_HOST_DEVICE int rotation() const { return static_cast<int>(bits_ >> 59); }

    [[nodiscard]] TWINRUN_HOST_DEVICE double with_sign(double value, std::uint64_t slot) const {
        return bit_cast<double>(bit_cast<std::uint64_t>(value) ^ (bits_ >> slot << 63));
    }

private:
    std::uint64_t bits_;
};

struct Lane {
    std::uint64_t hash;
    std::int64_t nan_count;
    std::int64_t infinity_count;
    double sum_of_squares;
    double sketch_sum;

    TWINRUN_HOST_DEVICE void add_value(double value, BlockPattern pattern, int slot) {
        constexpr std::uint64_t infinity = 0x7ff0000000000000;
        const std::uint64_t magnitude = bit_cast<std::uint64_t>(value) << 1 >> 1;
        if (magnitude < infinity) {
            sum_of_squares += value * value;
            sketch_sum += pattern.with_sign(value, slot);
        } else {
            ++(magnitude == infinity ? infinity_count : nan_count);
        }
    }

    TWINRUN_HOST_DEVICE void add(const Lane& other) {
        hash += other.hash;
        nan_count += other.nan_count;
        infinity_count += other.infinity_count;
        sum_of_squares += other.sum_of_squares;
        sketch_sum += other.sketch_sum;
    }
};

/// Joins one group of 32 lanes.
Fingerprint join_lanes(const Lane* lanes);

/// Work items come in groups of 32 lanes; group g takes blocks g, g + groups, and so on.
template <class T>
struct SumLanes {
    StridedView view;
    std::int64_t count;
    std::int64_t groups;
    Detail detail;
    Lane* lanes;

    TWINRUN_HOST_DEVICE void operator()(std::int64_t item) const {
        const int sum = static_cast<int>(item % sketch_size);
        Lane lane{};
        for (std::int64_t block = item / sketch_size; block * sketch_size < count;
             block += groups) {
            const BlockPattern pattern(block);
            const int slot = (sum + sketch_size - pattern.rotation()) % sketch_size;
            const std::int64_t index = block * sketch_size + slot;
            if (index < count) {
                const T element = static_cast<const T*>(view.data)[view.offset_of(index)];
                lane.hash += hash_term(element, index);
                if (detail != Detail::hash_only) {
                    lane.add_value(static_cast<double>(widen(element)), pattern, slot);
                }
            }
        }
        lanes[item] = lane;
    }
};

/// Adds many groups of lanes into fewer. `folded` may be `lanes` itself.
struct FoldLanes {
    const Lane* lanes;
    std::int64_t groups;
    Lane* folded;
    std::int64_t folded_groups;

    TWINRUN_HOST_DEVICE void operator()(std::int64_t item) const {
        Lane lane{};
        for (std::int64_t other = item; other < groups * sketch_size;
             other += folded_groups * sketch_size) {
            lane.add(lanes[other]);
        }
        folded[item] = lane;
    }
};

}  // namespace twinrun::kernels
