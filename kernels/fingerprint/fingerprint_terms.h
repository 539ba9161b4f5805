#pragma once

// The definition of the fingerprint: what one element adds to the hash, and to which sum of the
// sketch it goes. fingerprint.h says why it is defined so.

#include "kernels/device/elements.h"

namespace twinrun::kernels {

constexpr int sketch_size = 32;

/// The hash term of an element of up to 32 bits, computed as two 32-bit halves. Vector units
/// without AVX-512 multiply 32-bit numbers three times as fast as 64-bit ones. `Word` is such
/// a number, or a vector of them.
template <class Word>
struct NarrowTerms {
    static constexpr std::uint32_t low_step = 0x9e3779b1;
    static constexpr std::uint32_t high_step = 0x27d4eb2f;

    /// `low` is MurmurHash3's finalizer, a bijection. `high` is one more round of mixing, under
    /// another key.
    NarrowTerms(const Word& bits, const Word& low_key, const Word& high_key) : low(bits + low_key) {
        low = (low ^ (low >> 16)) * 0x85ebca6b;
        low = (low ^ (low >> 13)) * 0xc2b2ae35;
        low ^= low >> 16;
        high = (low ^ high_key) * 0x165667b1;
        high ^= high >> 15;
    }

    static std::uint32_t low_key(std::int64_t index) {
        return static_cast<std::uint32_t>(index + 1) * low_step;
    }
    static std::uint32_t high_key(std::int64_t index) {
        return static_cast<std::uint32_t>(index + 1) * high_step +
               static_cast<std::uint32_t>(index >> 32) * low_step;
    }

    [[nodiscard]] std::uint64_t joined() const { return std::uint64_t{high} << 32 | low; }

    Word low;
    Word high{};
};

using NarrowTerm = NarrowTerms<std::uint32_t>;

template <class T>
std::uint64_t hash_term(T element, std::int64_t index) {
    if constexpr (sizeof(T) == 8) {
        return draw(bit_cast<BitsOf<T>>(element), index);
    } else {
        return NarrowTerm(bit_cast<BitsOf<T>>(element), NarrowTerm::low_key(index),
                          NarrowTerm::high_key(index))
            .joined();
    }
}

/// A float's bits without its sign. As unsigned numbers, these put infinity above every finite
/// value, and NaNs above infinity.
template <class Bits>
Bits magnitude_bits(Bits bits) {
    return static_cast<Bits>(static_cast<Bits>(bits << 1) >> 1);
}

template <class Bits>
Bits larger(Bits a, Bits b) {
    return a < b ? b : a;
}

/// The bits of infinity, or 0 for a type without it.
constexpr std::uint64_t infinity_bits(ElementType type) {
    switch (type) {
        case ElementType::float16:
            return 0x7c00;
        case ElementType::bfloat16:
            return 0x7f80;
        case ElementType::float32:
            return 0x7f800000;
        case ElementType::float64:
            return 0x7ff0000000000000;
        default:
            return 0;
    }
}

/// The largest bits that stand for a value above zero. For floats, that is infinity.
inline std::uint64_t largest_positive_bits(ElementType type, int bits) {
    if (const std::uint64_t infinity = infinity_bits(type); infinity != 0) {
        return infinity;
    }
    return type == ElementType::uint8 ? 0xff : (std::uint64_t{1} << (bits - 1)) - 1;
}

/// How a block of 32 logical indices enters the sketch: it sends one element to each sum. The
/// rotation keeps a column of a matrix, whose indices are often all equal modulo 32, from landing
/// in a single sum.
class BlockPattern {
public:
    explicit BlockPattern(std::int64_t block) : bits_(draw(0, block)) {}

    /// The element in slot s goes to sum (s + rotation) % 32.
    [[nodiscard]] int rotation() const { return static_cast<int>(bits_ >> 59); }

    [[nodiscard]] double with_sign(double value, std::uint64_t slot) const {
        return bit_cast<double>(bit_cast<std::uint64_t>(value) ^ (bits_ >> slot << 63));
    }

private:
    std::uint64_t bits_;
};

/// Adds one element to everything in a fingerprint but its hash. `sketch_sum(n)` is the nth sum.
template <class Totals, class SketchSum>
void add_to_sums(double value, BlockPattern pattern, int slot, Totals& totals,
                 const SketchSum& sketch_sum) {
    constexpr std::uint64_t infinity = 0x7ff0000000000000;
    const std::uint64_t magnitude = bit_cast<std::uint64_t>(value) << 1 >> 1;
    if (magnitude < infinity) {
        totals.sum_of_squares += value * value;
        sketch_sum((slot + pattern.rotation()) & (sketch_size - 1)) +=
            pattern.with_sign(value, slot);
    } else if (magnitude == infinity) {
        ++totals.infinity_count;
    } else {
        ++totals.nan_count;
    }
}

}  // namespace twinrun::kernels
