#include "core/analysis/distances/distances.h"

#include <gtest/gtest.h>

#include <cmath>
#include <span>

#include "core/tensors/elements.h"

namespace twinrun {
namespace {

template <class T>
LayerRecord stored(DType dtype, const std::vector<T>& values, int hash) {
    const auto bytes = std::as_bytes(std::span(values));
    return {.operand = {static_cast<Hash>(hash),
                        Layout({name_of(dtype), LayoutParts::Sizes{std::ssize(values)}})},
            .summary = {.norm = 10},
            .tensor = std::make_shared<Tensor>(
                Tensor{dtype, {std::ssize(values)}, {bytes.begin(), bytes.end()}})};
}

Distance between(const std::vector<float>& a, const std::vector<float>& b) {
    return distance_between(stored(DType::float32, a, 2), stored(DType::float32, b, 3));
}

TEST(Distance, IsExactWhereBothTensorsAreStored) {
    EXPECT_EQ(between({1, 2}, {4, 6}), (Distance{Measure::exact, 5, 0.5}));
    using Bits = std::vector<std::uint16_t>;
    EXPECT_EQ(distance_between(stored(DType::float16, Bits{0x3c00}, 2),
                               stored(DType::float16, Bits{0xc000}, 3))
                  .absolute,
              3);
    EXPECT_EQ(distance_between(stored(DType::bfloat16, Bits{0x3f80}, 2),
                               stored(DType::bfloat16, Bits{0xc000}, 3))
                  .absolute,
              3);
}

TEST(Distance, IsAnEstimateOtherwise) {
    const LayerRecord a = stored<float>(DType::float32, {1}, 2);
    LayerRecord b = stored<float>(DType::float32, {1}, 3);
    b.tensor = nullptr;
    b.summary.sketch = {3, -4};
    EXPECT_EQ(distance_between(a, b), (Distance{Measure::estimated, 5, 0.5}));
    b.summary.nan_count = 1;
    EXPECT_TRUE(std::isinf(distance_between(a, b).relative));
}

TEST(Distance, EqualHashesMeanZeroWhateverTheSketchesSay) {
    const LayerRecord a = stored<float>(DType::float32, {1}, 2);
    LayerRecord b = a;
    b.summary.sketch = {1e-16};
    EXPECT_EQ(distance_between(a, b), Distance{Measure::equal});
}

TEST(Distance, SignedZerosDifferAtDistanceZero) {
    EXPECT_EQ(between({0.0F}, {-0.0F}), (Distance{Measure::exact, 0, 0}));
}

TEST(Distance, IsInfiniteForOtherShapesAndForANaNInOneRun) {
    const float nan = std::nanf("");
    EXPECT_TRUE(std::isinf(between({1}, {1, 1}).absolute));
    EXPECT_TRUE(std::isinf(between({nan}, {1}).absolute));
    EXPECT_EQ(between({nan, HUGE_VALF, 1}, {nan, HUGE_VALF, 3}).absolute, 2);
}

TEST(Ulps, CountTheNumbersOfTheLossesOwnType) {
    const float loss = 1.4302683F;
    EXPECT_EQ(ulps_between(loss, std::nextafter(std::nextafter(loss, 2.0F), 2.0F), DType::float32),
              2);
    EXPECT_EQ(ulps_between(std::nextafter(1.0, 0), std::nextafter(1.0, 2), DType::float64), 2);
    EXPECT_EQ(ulps_between(1, 2, DType::float16), 1024);
    EXPECT_EQ(ulps_between(1, 2, DType::bfloat16), 128);
    EXPECT_EQ(ulps_between(-0x1p-149, 0x1p-148, DType::float32), 3);
    EXPECT_EQ(ulps_between(0, 0x1p-126, DType::float32), 1 << 23);
    EXPECT_EQ(ulps_between(1, HUGE_VAL, DType::float32), std::nullopt);
}

}  // namespace
}  // namespace twinrun
