#include <gmock/gmock.h>

#include "core/trace/step.h"

namespace twinrun::test {
namespace {

TEST(LayerNames, AStoredNameGivesItsPartsBack) {
    const LayerName name(Symbol("rank1/blocks.0.attention#2[1]"));
    EXPECT_EQ(std::tuple(name->rank, name->name, name->call, name->output),
              std::tuple(1, "blocks.0.attention", 2, 1));
}

TEST(LayerNames, ANameThatOnlyLooksNumberedKeepsItsText) {
    for (const char* text : {"rank/x", "ranking/2", "a#1", "a#", "a[0]", "a[x]", "#", "[", "a#02",
                             "rank01/a", "rank-1/a", "a[1]#2"}) {
        EXPECT_EQ(LayerNameParts::parse(text).text(), text);
    }
}

TEST(Layouts, AStoredLayoutGivesItsPartsBack) {
    const Layout layout(Symbol("float32[2,3] strides[1,2]"));
    EXPECT_EQ(layout->dtype, "float32");
    EXPECT_EQ(layout->shape, (LayoutParts::Sizes{2, 3}));
    EXPECT_EQ(layout->strides, (LayoutParts::Sizes{1, 2}));
    for (const char* text : {"float32[] strides[]", "int8[4]", "quantized"}) {
        EXPECT_EQ(LayoutParts::parse(text).text(), text);
    }
}

}  // namespace
}  // namespace twinrun::test
