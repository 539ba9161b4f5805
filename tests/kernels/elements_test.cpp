#include "kernels/device/elements.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace twinrun::kernels {
namespace {

template <class T>
void expect_rounding_to_nearest_even(int infinity_bits) {
    const auto of_bits = [](int bits) { return widen(T{static_cast<std::uint16_t>(bits)}); };
    for (int bits = 0; bits + 1 < infinity_bits; ++bits) {
        const float value = of_bits(bits);
        const float halfway = value + (of_bits(bits + 1) - value) / 2;
        ASSERT_EQ(narrow<T>(value).bits, bits);
        ASSERT_EQ(narrow<T>(-value).bits, bits | 0x8000);
        ASSERT_EQ(narrow<T>(std::nextafter(halfway, 0.0F)).bits, bits);
        ASSERT_EQ(narrow<T>(halfway).bits, bits + bits % 2);
        ASSERT_EQ(narrow<T>(std::nextafter(halfway, 2 * halfway)).bits, bits + 1);
    }
    EXPECT_EQ(narrow<T>(std::numeric_limits<float>::max()).bits, infinity_bits);
    EXPECT_TRUE(std::isinf(of_bits(infinity_bits)));
    EXPECT_TRUE(std::isnan(of_bits(infinity_bits + 1)));
}

TEST(Elements, Float16RoundsToNearestEven) {
    EXPECT_EQ(widen(Float16{0x3c00}), 1.0F);
    EXPECT_EQ(widen(Float16{0x0001}), 0x1p-24F);
    EXPECT_EQ(widen(Float16{0x7bff}), 65504.0F);
    expect_rounding_to_nearest_even<Float16>(0x7c00);
}

TEST(Elements, BFloat16RoundsToNearestEven) {
    EXPECT_EQ(widen(BFloat16{0x3f80}), 1.0F);
    expect_rounding_to_nearest_even<BFloat16>(0x7f80);
}

TEST(Elements, TheNaNsOfCpusAndGpusBecomeOne) {
    for (const std::uint32_t nan : {0xffc00000U, 0x7fffffffU, 0x7f800001U}) {
        EXPECT_EQ(bit_cast<std::uint32_t>(narrow<float>(bit_cast<float>(nan))), 0x7fc00000U);
        EXPECT_EQ(narrow<Float16>(bit_cast<float>(nan)).bits, 0x7e00);
        EXPECT_EQ(narrow<BFloat16>(bit_cast<float>(nan)).bits, 0x7fc0);
    }
    EXPECT_EQ(bit_cast<std::uint64_t>(narrow<double>(-std::nan("1"))), 0x7ff8000000000000U);
}

}  // namespace
}  // namespace twinrun::kernels
