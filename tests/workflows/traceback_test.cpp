#include "core/process/traceback.h"

#include <gmock/gmock.h>

#include "core/base/text.h"

namespace twinrun::test {
namespace {

TEST(LastWords, AreTheUsersFramesAndTheErrorThoughALauncherFailsAfterThem) {
    const auto output = split(R"(epoch 1
[rank0]: Traceback (most recent call last):
[rank0]:   File "/home/me/train.py", line 9, in <module>
[rank0]:     model(x)
[rank0]:     ^^^^^^^^
[rank0]:   File "/usr/lib/twinrun/python/twinrun/hooks.py", line 86, in call_module
[rank0]:     output = call(module)
[rank0]:   File "/env/site-packages/torch/nn/linear.py", line 1, in forward
[rank0]:     return F.linear(input)
[rank0]: RuntimeError: shapes
Traceback (most recent call last):
  File "/env/bin/torchrun", line 8, in <module>
ChildFailedError)",
                              '\n');
    const std::vector<std::string> words = last_words(output);
    EXPECT_THAT(std::vector(words.begin(), words.begin() + 3),
                testing::ElementsAre(R"(  File "/home/me/train.py", line 9, in <module>)",
                                     "    model(x)", "RuntimeError: shapes"));
    EXPECT_EQ(words.size(), 3);
}

TEST(LastWords, OfALoadersWorkerAreItsOwnFrames) {
    const auto output = split(R"(Traceback (most recent call last):
  File "train.py", line 9, in <module>
KeyError: Caught KeyError in DataLoader worker process 0.
Original Traceback (most recent call last):
  File "data.py", line 3, in __getitem__
KeyError: 7)",
                              '\n');
    EXPECT_THAT(last_words(output),
                testing::ElementsAre(testing::HasSubstr("data.py"), "KeyError: 7"));
}

TEST(LastWords, EndWithTheLastLineThoughAnErrorWasHandledLongBefore) {
    std::vector<std::string> output{"Traceback (most recent call last):",
                                    R"(  File "a.py", line 1)"};
    output.resize(50, "step");
    output.emplace_back("out of data");
    EXPECT_EQ(last_words(output).back(), "out of data");
}

TEST(LastWords, OfOtherOutputAreItsLastTenLines) {
    EXPECT_EQ(join(last_words(split("a b c d e f g h i j k l", ' ')), ""), "cdefghijkl");
}

}  // namespace
}  // namespace twinrun::test
