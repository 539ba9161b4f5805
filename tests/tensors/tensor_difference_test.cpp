#include "core/tensors/tensor_difference.h"

#include <gmock/gmock.h>

#include <cmath>

namespace twinrun::test {
namespace {

using testing::ElementsAre;

template <class T>
Tensor tensor_of(DType dtype, const std::vector<T>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {dtype, {std::ssize(values)}, {bytes.begin(), bytes.end()}};
}

TEST(TensorDifference, CountsBitsAndSortsThemByUlps) {
    const float nan = std::nanf("");
    const auto difference = compare_tensors(
        tensor_of<float>(DType::float32, {1, 1, 4, 0.0F, nan, nan}),
        tensor_of<float>(DType::float32, {1, 1 + 0x1p-23F, 4 + 0x5p-21F, -0.0F, nan, 7}));
    EXPECT_EQ(difference.differing, 4);
    EXPECT_EQ(difference.non_finite, 1);
    EXPECT_EQ(difference.worst, 5);
    EXPECT_THAT(difference.ulp_histogram, ElementsAre(1, 1, 0, 1));
    EXPECT_THAT(difference.largest, ElementsAre(0x5p-21, testing::DoubleNear(0x5p-23, 1e-12), 5));
}

TEST(TensorDifference, IsExactForIntegersThatADoubleCannotHold) {
    constexpr std::int64_t large = std::int64_t{1} << 60;
    EXPECT_EQ(
        difference_at(tensor_of<std::int64_t>(DType::int64, {-large}),
                      tensor_of<std::int64_t>(DType::int64, {-large + 3}), 0, DifferenceKind::ulps),
        3);
}

TEST(PlaneLayout, GivesEveryShapeImagesWorthLookingAt) {
    using Sizes = std::vector<std::int64_t>;
    const auto layout_of = [](const Sizes& shape) {
        PlaneLayout layout(shape);
        layout.leading.insert(layout.leading.end(), {layout.rows, layout.columns});
        return layout.leading;
    };
    EXPECT_THAT(layout_of({2, 3, 32, 16}), ElementsAre(2, 3, 32, 16));
    EXPECT_THAT(layout_of({64, 32, 3, 3}), ElementsAre(64, 288));
    EXPECT_THAT(layout_of({1, 8, 4, 4}), ElementsAre(1, 8, 16));
    EXPECT_THAT(layout_of({1, 1000}), ElementsAre(32, 32));
    EXPECT_THAT(layout_of({5}), ElementsAre(1, 5));
    EXPECT_THAT(layout_of({}), ElementsAre(1, 1));
    EXPECT_THAT(layout_of({0, 3}), ElementsAre(1, 1));
}

}  // namespace
}  // namespace twinrun::test
