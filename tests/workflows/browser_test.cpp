#include "core/store/source_lines.h"
#include "core/workflows/exports.h"
#include "core/workflows/stored_runs.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum OpMark;

class Browser : public testing::Test {
protected:
    SessionBrowser browse(const FakeRun& a, const FakeRun& b) {
        a.write_journal(folder / "a");
        b.write_journal(folder / "b");
        return SessionBrowser(
            compare_files({.files = {folder / "a", folder / "b"}, .output = folder / "s.h5"}, {})
                .session);
    }

    static std::vector<OpMark> marks_of(const StepDetail& detail) {
        std::vector<OpMark> marks(detail.ops.size());
        std::ranges::transform(detail.ops, marks.begin(), &OpDetail::mark);
        return marks;
    }

    ScratchFolder folder;
};

TEST_F(Browser, MarksWhereADifferenceIsBornAndWhereItIsInherited) {
    const SessionBrowser session = browse(trained(4), trained(3, 1));
    EXPECT_THAT(marks_of(session.step(0)), ElementsAre(equal, equal, equal));
    EXPECT_THAT(marks_of(session.step(1)), ElementsAre(equal, origin, inherited));
    EXPECT_THAT(marks_of(session.step(2)), ElementsAre(inherited, inherited, inherited));
    EXPECT_THAT(marks_of(session.step(3)), ElementsAre(uncompared, uncompared, uncompared));
    EXPECT_THAT(marks_of(session.step(4)), ElementsAre());
}

TEST_F(Browser, ADifferenceIsHarmlessOnlyIfNoLaterStepMakesItMatter) {
    const auto run_with = [](float outside, bool has_extra_op) {
        FakeRun run;
        run.load("time", outside);
        run.load("data", outside);
        run.op("aten::clone", "kept time", {"time"});
        run.op("aten::neg", "shown", {"kept time"});
        run.op("aten::clone", "kept data", {"data"});
        if (has_extra_op) {
            run.op("aten::abs", "extra", {"shown"});
        }
        run.end_step();
        run.layer("kept data", Role::output);
        run.end_step();
        return run;
    };
    EXPECT_THAT(marks_of(browse(run_with(1, false), run_with(2, true)).step(0)),
                ElementsAre(harmless, harmless, origin, only_b));
}

TEST_F(Browser, LeadsFromTheGuiltyOpToItsElements) {
    const SessionBrowser session = browse(trained(4), trained(4, 2));
    const StepDetail detail = session.step(2);
    const std::size_t layer = present(telling_layer(*session.results(), detail));
    EXPECT_EQ(detail.writer_of(layer), detail.find_op(*session.results()->first_difference()));
    EXPECT_EQ(detail.layers[layer].distance.measure, Measure::exact);
    EXPECT_THAT(describe(session.inspect(detail, layer)),
                HasSubstr("1 of 1 element differ, by at most 0.5 and"));
    EXPECT_THAT(describe(session.inspect(session.step(3), layer)),
                testing::AllOf(HasSubstr("not stored"), HasSubstr("Step 2 has it"),
                               HasSubstr("--detail 3:3")));
}

TEST_F(Browser, ShowsOnlySourceFilesWhateverASessionNames) {
    write_file(folder / "train.py", "one\r\n\ttwo\nthree");
    write_file(folder / "key", "secret\n");
    create_symlink(folder / "key", folder / "link.py");
    const std::vector folders{folder / "elsewhere", folder.path()};
    const Excerpt before_an_edit{2, 2, {"older"}};
    EXPECT_EQ(present(read_source_lines("train.py:2", folders, before_an_edit)).lines,
              before_an_edit.lines);
    EXPECT_THAT(present(read_source_lines("train.py:2", folders)).lines,
                ElementsAre("one", "    two", "three"));
    for (const char* source :
         {"train.py:4", "train.py:0", "train.py", "key:1", "link.py:1", ":1", ""}) {
        EXPECT_FALSE(read_source_lines(source, folders)) << source;
    }
}

TEST(ExportPlan, ReadsSizesInAnyUnitAndSurvivesItsArguments) {
    ExportPlan plan;
    for (const auto& [text, width] :
         {std::pair{"900x520", 900}, {"6.5X4in", 624}, {"254x90mm", 960}}) {
        plan.set("size", text);
        EXPECT_EQ(present(plan.size).width, width);
    }
    plan.set("layer", "a=b");
    plan.set("with", "t.h5");
    plan.set("range", "3:");
    EXPECT_EQ(ExportPlan::from_arguments(plan.to_arguments()).to_arguments(), plan.to_arguments());
    for (const char* text : {"", "900", "axb", "1x2x3", "9x9ft", "nanx5"}) {
        EXPECT_THROW(plan.set("size", text), Error) << text;
    }
    EXPECT_THAT([&] { plan.set("range", "5:2"); }, fails_with("no range"));
}

}  // namespace
}  // namespace twinrun::test
