#include "core/workflows/export/reproducer.h"

#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using Kind = CallValue::Kind;

std::string script_for(const std::vector<CallValue>& values, const std::string& name = "x",
                       const std::string& cpu = "") {
    const Results results{.runs = {{.info = {.settings = {{"cpu", cpu}, {"threads", "3"}}}}}};
    const Explanation explanation{.call = Call{"aten::f", "", {{name, true, true, values}}},
                                  .replays = {{}}};
    return make_reproducer(results, explanation, {}).back().bytes;
}

TEST(Reproducer, SpellsArgumentsAsPython) {
    EXPECT_THAT(script_for({{Kind::integer, 1},
                            {Kind::flag, 1},
                            {Kind::none},
                            {Kind::text, 0, "mean"},
                            {Kind::real, 0, "2"},
                            {Kind::real, 0, "1e-05"},
                            {Kind::real, 0, "-inf"}}),
                HasSubstr(R"(x=[1, True, None, "mean", 2.0, 1e-05, float("-inf")],)"));
    EXPECT_THAT(script_for({}), HasSubstr("torch.set_num_threads(3)"));
    EXPECT_THAT(script_for({}), Not(HasSubstr("EMULATED")));
}

TEST(Reproducer, TakesNoCodeFromASession) {
    EXPECT_THAT(script_for({{Kind::text, 0, R"("+exit()+")"}}), HasSubstr(R"(x=["+exit()+"],)"));
    EXPECT_THAT(script_for({}, "x", "\"\"\"\nexit()"), Not(HasSubstr("\nexit()")));
    EXPECT_THAT([] { script_for({}, "exit(),x"); }, fails_with("cannot hold"));
}

TEST(Reproducer, RefusesWhatItCannotHold) {
    for (const CallValue& value :
         {CallValue{Kind::unsupported}, {Kind::tensor, 0}, {Kind::tensor, -1}}) {
        EXPECT_THAT([&] { script_for({value}); }, fails_with("cannot hold"));
    }
}

}  // namespace
}  // namespace twinrun::test
