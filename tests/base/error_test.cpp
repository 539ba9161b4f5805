#include "core/base/error.h"

#include <gmock/gmock.h>

namespace twinrun {
namespace {

TEST(Error, RunningOutOfMemoryGetsASentence) {
    EXPECT_THAT(message_of(std::bad_alloc()), testing::StartsWith("There is not enough memory."));
    EXPECT_STREQ(message_of(Error("As it is.")), "As it is.");
}

}  // namespace
}  // namespace twinrun
