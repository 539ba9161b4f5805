#include "core/tensors/checkpoints/value_view.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/tensors/tensor_difference.h"

namespace twinrun {
namespace {

using Sizes = std::vector<std::int64_t>;

std::string values_of(const ValueView& view, std::size_t chunk_size) {
    std::string values;
    view.read(chunk_size, [&](const std::vector<std::byte>& chunk) {
        EXPECT_EQ(values.size() % chunk_size, 0);
        values.append(reinterpret_cast<const char*>(chunk.data()), chunk.size());
    });
    return values;
}

TEST(ValueView, GivesTheElementsOfAnyViewInChunksOfAnySize) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        std::mt19937 random(seed);
        const ElementBytes element =
            std::array<ElementBytes, 4>{{{1}, {4, 4}, {8, 4}, {12}}}[random() % 4];
        const auto offset = static_cast<std::int64_t>(random() % 5);
        Sizes shape(random() % 5);
        Sizes strides(shape.size());
        std::int64_t count = 1;
        std::int64_t last = offset;
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            shape[axis] = static_cast<std::int64_t>(1 + random() % 6);
            strides[axis] = Sizes{0, 1, count, count, 7, 3000}[random() % 6];
            count *= shape[axis];
            last += (shape[axis] - 1) * strides[axis];
        }
        auto file = std::make_shared<std::string>((last + 1) * element.size, '\0');
        std::ranges::generate(*file, [&] { return static_cast<char>(random()); });

        std::string expected;
        for (std::int64_t index = 0; index < count; ++index) {
            const Sizes at = coordinates_of(index, shape);
            expected += file->substr(
                std::inner_product(at.begin(), at.end(), strides.begin(), offset) * element.size,
                element.size);
        }
        const ByteSource source = bytes_in_memory(file);
        const ValueView view =
            ValueView::strided(source, element, offset, shape, strides).value_or(ValueView());
        EXPECT_EQ(values_of(view, 16 * (1 + random() % 40)), expected) << seed;
        EXPECT_FALSE(ValueView::strided(source, element, offset + 1, shape, strides)) << seed;
    }
}

TEST(ValueView, ReadsLittleOfWhatLiesBetweenItsElements) {
    std::uint64_t bytes_read = 0;
    const ByteSource terabyte{std::uint64_t{1} << 40, [&]() -> ReadAt {
                                  return [&](std::uint64_t, std::span<std::byte> bytes) {
                                      bytes_read += bytes.size();
                                  };
                              }};
    const auto columns =
        ValueView::strided(terabyte, {4, 4}, 0, Sizes{10, 1000}, Sizes{1, 1 << 28});
    EXPECT_EQ(values_of(columns.value_or(ValueView()), 1 << 20).size(), 40'000);
    EXPECT_EQ(bytes_read, 40'000);
}

}  // namespace
}  // namespace twinrun
