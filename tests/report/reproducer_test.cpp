#include "core/report/reproducer.h"

#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string script_for(const std::string& value, const std::string& name = "x",
                       const std::string& cpu = "") {
    const Results results{.runs = {{.info = {.settings = {{"cpu", cpu}, {"threads", "3"}}}}}};
    const Explanation explanation{
        .call = R"({"op":"aten::f","overload":"","arguments":[{"is_keyword":true,"name":")" + name +
                R"(","value":)" + value + "}]}",
        .replays = {{}}};
    return make_reproducer(results, explanation, {}).back().bytes;
}

TEST(Reproducer, SpellsArgumentsAsPython) {
    EXPECT_THAT(
        script_for(R"([1,true,null,"mean",{"float":"2"},{"float":"1e-05"},{"float":"-inf"}])"),
        HasSubstr(R"(x=[1, True, None, "mean", 2.0, 1e-05, float("-inf")],)"));
    EXPECT_THAT(script_for("1"), HasSubstr("torch.set_num_threads(3)"));
    EXPECT_THAT(script_for("1"), Not(HasSubstr("EMULATED")));
}

TEST(Reproducer, TakesNoCodeFromASession) {
    EXPECT_THAT(script_for(R"("\"+exit()+\"")"), HasSubstr(R"(x="+exit()+",)"));
    EXPECT_THAT(script_for("1", "x", "\"\"\"\nexit()"), Not(HasSubstr("\nexit()")));
    EXPECT_THAT([] { script_for("1", "exit(),x"); }, fails_with("cannot hold"));
}

TEST(Reproducer, RefusesWhatItCannotHold) {
    EXPECT_THAT([] { script_for(R"({"unsupported":true})"); }, fails_with("cannot hold"));
    EXPECT_THAT([] { script_for(R"({"input":0})"); }, fails_with("cannot hold"));
    EXPECT_THAT([] { script_for(R"({"input":-1})"); }, fails_with("cannot hold"));
}

}  // namespace
}  // namespace twinrun::test
