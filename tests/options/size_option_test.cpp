#include "cli/record_options.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using cli::parse_budget;

TEST(Budget, TakesUnitsAndDefaultsToMebibytes) {
    EXPECT_EQ(parse_budget("256"), 256U << 20);
    EXPECT_EQ(parse_budget("010b"), 10U);
    EXPECT_EQ(parse_budget("1.5 GB"), 1'500'000'000U);
    EXPECT_EQ(parse_budget("1.5G"), 3U << 29);
    EXPECT_EQ(parse_budget("2kib"), 2048U);
    for (const char* text :
         {"", "-1", "MB", "1.2.3", "5 5k", "5 apples", "99999999999999999999G"}) {
        EXPECT_THAT([&] { parse_budget(text); }, fails_with("is no budget")) << text;
    }
}

}  // namespace
}  // namespace twinrun::test
