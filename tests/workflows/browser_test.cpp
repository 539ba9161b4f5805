#include "core/analysis/paths/op_trail.h"
#include "core/base/collect.h"
#include "core/report/wording/tensors.h"
#include "core/view/curves.h"
#include "core/view/source_lines.h"
#include "core/workflows/export/exports.h"
#include "core/workflows/stored_runs.h"
#include "tests/support/fake_model.h"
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
                .session,
            SessionBrowser::Ranking::amplifiers);
    }

    static std::vector<OpMark> marks_of(const StepDetail& detail) {
        std::vector<OpMark> marks(detail.ops.size());
        std::ranges::transform(detail.ops, marks.begin(), &OpDetail::mark);
        return marks;
    }

    ScratchFolder folder;
};

TEST_F(Browser, RanksTheBlockAndTheLayerThatAmplify) {
    const SessionBrowser session = browse(chain_of_blocks(5, false), chain_of_blocks(5, true));
    const auto& [blocks, layers] = session.results()->amplifiers;
    EXPECT_THAT(collect(blocks, &Gain::module), ElementsAre("net.blocks.2"));
    ASSERT_THAT(collect(layers, &Gain::module), ElementsAre("net.blocks.2.down"));
    EXPECT_NEAR(layers[0].factor(), 100, 0.1);
    EXPECT_THAT(session.gains(session.step(0)), ElementsAre());
}

TEST_F(Browser, ABiasOfPureNoiseHidesNoGainAndUnmeasuredInputsGiveNone) {
    std::array<FakeRun, 2> runs;
    for (FakeRun& run : runs) {
        const float error = &run == runs.data() ? 0 : 1e-5F;
        run.load("norm.weight", 1);
        run.load("norm.bias", error / 1000);
        run.load("x", 1 + error);
        run.find_state("norm.weight");
        run.find_state("norm.bias");
        run.op("aten::clone", "first", {"x"});
        run.layer("first", Role::output);
        run.op("aten::norm", "norm", {"first", "norm.weight", "norm.bias"}, 99 * error - 1)
            .site.module = Symbol("norm");
        run.layer("norm", Role::output);
        run.op("aten::softmax", "between", {"norm"}, 1000 * error);
        run.op("aten::mm", "last", {"between"}).site.module = Symbol("last");
        run.layer("last", Role::output);
        run.load("state", 1e4F * error);
        run.op("aten::rnn", "cell", {"first", "state"}).site.module = Symbol("cell");
        run.layer("cell", Role::output);
        run.op("aten::sum", "loss", {"last", "cell"});
        run.layer("norm.weight", Role::parameter);
        run.layer("norm.bias", Role::parameter);
        run.end_step();
    }
    const SessionBrowser session = browse(runs[0], runs[1]);
    const std::vector<Gain> gains = session.gains(session.step(0));
    ASSERT_THAT(collect(gains, &Gain::module), ElementsAre("norm"));
    EXPECT_NEAR(gains[0].factor(), 100, 1);
}

TEST_F(Browser, FollowsAnOpsInputsBackAndItsResultsOn) {
    const StepDetail detail = browse(trained(3), trained(3, 1)).step(1);
    const std::vector<OperandTrail> update = trail_of(detail, 2);
    EXPECT_THAT(collect(update, &OperandTrail::differs), ElementsAre(false, true, true));
    EXPECT_EQ(present(update[0].state).name.text(), "weight");
    EXPECT_EQ(update[0].maker, std::nullopt);
    EXPECT_EQ(update[1].maker, 1);
    EXPECT_THAT(trail_of(detail, 1).back().readers, ElementsAre(2));
    EXPECT_THAT(reached_from(detail, 1), ElementsAre(false, true, true));
}

TEST_F(Browser, FoldsAModelAroundItsOriginAndKeepsTheWorstOfEachBlock) {
    const SessionBrowser session = browse(chain_of_blocks(20, false), chain_of_blocks(20, true));
    const Results& results = *session.results();
    const LayerMap map(results, {});
    const auto names = collect(map.rows, [](const MapRow& row) { return row.key.name.text(); });
    ASSERT_EQ(names.size(), 21);
    EXPECT_THAT(
        std::vector(names.begin(), names.begin() + 4),
        ElementsAre("net.blocks.0", "net.blocks.1.up", "net.blocks.1.down", "net.blocks.2"));
    const DistanceGrid cells = map.fold(results.layers);
    EXPECT_EQ(cells.at(1, 0).measure, Measure::equal);
    EXPECT_NEAR(cells.at(1, 3).relative, 100 * 0x1p-20, 1e-7);
    EXPECT_EQ(curve_of(results, map.rows[3].key).at(1).outputs.relative, cells.at(1, 3).relative);
    EXPECT_DOUBLE_EQ(map.range.low, 9e-7);
    EXPECT_DOUBLE_EQ(map.range.high, 1e-4);
    EXPECT_EQ(LayerMap(results, {.open = OpenModules{"*"}}).rows.size(), 40);
}

TEST_F(Browser, AFoldedModuleWithAnUnreadLayerIsNotEqual) {
    FakeRun run = chain_of_blocks(20, false);
    for (Step& step : run.steps) {
        step.layers.front().operand.hash = Hash::unread;
    }
    const SessionBrowser session = browse(run, run);
    const DistanceGrid cells = LayerMap(*session.results(), {}).fold(session.results()->layers);
    EXPECT_EQ(cells.at(0, 0).measure, Measure::none);
    EXPECT_EQ(cells.at(0, 1).measure, Measure::equal);
}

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
    const std::size_t layer = present(telling_layer(session.results()->focus(), detail));
    EXPECT_EQ(detail.writer_of(layer), detail.find_op(*session.results()->first_difference()));
    EXPECT_EQ(detail.layers[layer].distance.measure, Measure::exact);
    EXPECT_THAT(describe(session.inspect(detail, layer)), HasSubstr("Run A has 4 and run B 4.5."));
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
