#pragma once

#include "kernels/device/bits.h"

namespace twinrun::kernels {

/// Visits 0 … count-1 once each in an order drawn from a seed, without storing that order.
///
/// It walks a keyed bijection of the next power of two and skips what is out of range. Not every
/// permutation can come out, which an emulated race does not need.
class Shuffle {
public:
    Shuffle(std::int64_t count, std::uint64_t seed)
        : count_(static_cast<std::uint64_t>(count)), key_(seed), second_key_(mix(seed)) {
        // Three bits at least, so that even a handful of items comes in many orders.
        int bits = 3;
        while ((std::uint64_t{1} << bits) < count_) {
            ++bits;
        }
        mask_ = (std::uint64_t{1} << bits) - 1;
        shift_ = (bits + 1) / 2;
    }

    /// Returns the next item. Call it at most `count` times.
    std::int64_t next() {
        while (true) {
            const std::uint64_t item = scramble(scramble(position_++, key_), second_key_);
            if (item < count_) {
                return static_cast<std::int64_t>(item);
            }
        }
    }

private:
    [[nodiscard]] std::uint64_t scramble(std::uint64_t value, std::uint64_t key) const {
        value = ((value + key) * ((key >> 32) | 1)) & mask_;
        return value ^ (value >> shift_);
    }

    std::uint64_t count_;
    std::uint64_t key_;
    std::uint64_t second_key_;
    std::uint64_t mask_ = 0;
    std::uint64_t position_ = 0;
    int shift_ = 0;
};

}  // namespace twinrun::kernels
