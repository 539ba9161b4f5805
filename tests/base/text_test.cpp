#include "core/base/text.h"

#include <gtest/gtest.h>

namespace twinrun {
namespace {

TEST(Text, PrintableRemovesEscapeCodesAndKeepsUnicode) {
    EXPECT_EQ(printable("a\x1b[2Jb\r\x7f\n"), "a?[2Jb??\n");
    EXPECT_EQ(printable("\xc2\x9b"
                        "31m"),
              "?31m");
    EXPECT_EQ(printable("größe ‖A‖ ±"), "größe ‖A‖ ±");
}

TEST(Text, NumbersAreParsedWholeOrNotAtAll) {
    EXPECT_EQ(parse_number<double>("3e-4"), 3e-4);
    for (const char* text : {"", "1x", " 1", "1,5"}) {
        EXPECT_FALSE(parse_number<double>(text)) << text;
    }
    EXPECT_FALSE(parse_number<std::int64_t>("99999999999999999999"));
}

TEST(Text, FormattedNumbersReadBackExactly) {
    for (const double value : {0.1, 1.3078937530517578, -1e-300, 5e-324}) {
        EXPECT_EQ(parse_number<double>(format_number(value)), value);
    }
}

}  // namespace
}  // namespace twinrun
