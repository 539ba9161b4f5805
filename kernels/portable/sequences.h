#pragma once

// Random numbers and running totals, the two kernels whose results depend on an element's position.

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"

namespace twinrun::kernels::portable {

/// Fills contiguous memory from the stream that `key` names, element i from its position i.
/// float32 and float64 get numbers in [0, 1), and int64 gets 64 random bits.
void draw_numbers(const Executor& executor, ElementType type, std::uint64_t key, void* numbers,
                  std::int64_t count);

template <class T>
struct DrawNumbers {
    std::uint64_t key;
    T* numbers;

    void operator()(std::int64_t item) const {
        const std::uint64_t bits = draw(key, item);
        if constexpr (std::is_same_v<T, float>) {
            numbers[item] = static_cast<float>(static_cast<std::int32_t>(bits >> 40)) * 0x1p-24F;
        } else if constexpr (std::is_same_v<T, double>) {
            numbers[item] = static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
        } else {
            numbers[item] = static_cast<T>(bits);
        }
    }
};

/// Replaces each element by the sum or product of its line up to there, taken from left to right.
/// The values are contiguous, as groups × length × columns.
struct AccumulateLines {
    double* values;
    std::int64_t length;
    std::int64_t columns;
    bool multiplies;

    void operator()(std::int64_t line) const {
        double* value = values + line / columns * length * columns + line % columns;
        double total = multiplies ? 1 : 0;
        for (std::int64_t at = 0; at < length; ++at, value += columns) {
            total = multiplies ? total * *value : total + *value;
            *value = narrow<double>(total);
        }
    }
};

void accumulate(const Executor& executor, std::int64_t lines, const AccumulateLines& work);

}  // namespace twinrun::kernels::portable
