#include <cmath>

#include "core/base/text.h"
#include "core/report/csv.h"
#include "core/report/json.h"
#include "core/report/sentences.h"
#include "core/report/text_report.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Report diverged_report() {
    return {.verdict = Verdict::diverged,
            .emulated = true,
            .steps_compared = 67,
            .origins = {{0, Phase::backward, "aten::upsample_bilinear2d_backward", "head.upsample",
                         "train.py:41", Cause::accumulation_order, "same inputs", "Switch it."}},
            .harmless = {{.step = 3, .module = "timer", .cause = Cause::data}},
            .first_loss_difference = LossDifference{1, 2.4e-7, 2},
            .largest_loss_difference = LossDifference{65, 0.10812},
            .environment_differences = {{"OMP_NUM_THREADS", "1", std::nullopt, true}},
            .not_observed = {"Something."},
            .layers = {{{Symbol("first")}, {Measure::equal}},
                       {{Symbol("second")}, {Measure::estimated, HUGE_VAL, 2e-7}}},
            .layers_step = 4};
}

Results results_with(const Report& report) {
    return {.runs = {{.steps = 2, .emulated = true, .losses = {{"total", {0.1, 2}}}},
                     {.steps = 1, .losses = {{"=a,\"b\"", {0.25}}}}},
            .report = report,
            .growth = {{0, {Measure::equal}, {}, {Measure::estimated, 3, 1e-7}}}};
}

TEST(Sentences, TellWhereTheRunsPartedAndWhatTheLossShows) {
    const Results results = results_with(diverged_report());
    EXPECT_EQ(
        headline(results),
        "Diverged at step 0, in the backward of head.upsample (bilinear upsampling): same inputs.");
    EXPECT_EQ(detail(results),
              "The loss shows it at step 1 (2 ULP) and is 0.108 apart by step 65.");
    EXPECT_EQ(next_step(results), "Switch it.");
}

TEST(Sentences, IdenticalSaysHowFarItLooked) {
    EXPECT_EQ(headline(results_with(
                  {.verdict = Verdict::identical, .interrupted = true, .steps_compared = 1})),
              "Identical in every bit for 1 step, until the recording was stopped.");
}

TEST(Json, ReadsBackAsTheSameReport) {
    Report report = diverged_report();
    EXPECT_EQ(report_from_json(to_json(results_with(report))), report);
    report.largest_loss_difference = LossDifference{9, HUGE_VAL};
    EXPECT_EQ(report_from_json(to_json(results_with(report))), report);
    EXPECT_THAT([] { report_from_json("{}"); }, fails_with("unreadable"));
}

TEST(TextReport, LabelsEmulationAndCarriesNoEscapeCodes) {
    Report report = diverged_report();
    report.origins[0].module = "\x1b[2Jhead";
    const std::string text = to_text(results_with(report));
    EXPECT_THAT(text, HasSubstr(emulation_notice));
    EXPECT_THAT(text, HasSubstr("OMP_NUM_THREADS: 1 in A, unset in B"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(TextReport, WithoutALossTheLayersTellTheStory) {
    const std::string text = to_text({.runs = {{}, {}}, .report = diverged_report()});
    EXPECT_THAT(text, HasSubstr("Equal for 1 layer, and different from second on."));
    EXPECT_THAT(text,
                HasSubstr("in step 4\n  first   output  equal\n  second  output  about 2e-7\n"));
}

TEST(Csv, HoldsExactNumbersTheirMeasureAndTheEmulationMark) {
    const Results results = results_with({});
    std::string text;
    const TextSink sink = [&](std::string_view line) { text += line; };
    write_loss_csv(results, {}, sink);
    EXPECT_EQ(text, "step,a_total,\"b_=a,\"\"b\"\"\",emulated\n0,0.1,0.25,true\n1,2,,true\n");
    write_growth_csv({{"s", std::make_shared<Results>(results)}}, {}, sink);
    EXPECT_THAT(text, testing::EndsWith("\n0,0,0,equal,,,none,3,1e-07,estimated,,,none,true\n"));
    EXPECT_THAT([] { require_plot({}, Plot::growth); }, fails_with("two runs"));
}

TEST(Csv, NoNameStartsAFormulaOrSteersATerminal) {
    DistanceGrid grid{.steps = 1, .rows = {{}}};
    for (const char* name : {"=1+1", " @SUM(A1)", "-2", "+x;=y", "\t=1", "a\x1b[2J"}) {
        grid.layers.push_back({Symbol(name)});
    }
    std::vector<std::string> names;
    write_layers_csv([&] { return std::exchange(grid, {}); }, LayerView::outputs, false,
                     [&](std::string_view line) { names.push_back(split(line, ',').at(1)); });
    EXPECT_THAT(names, testing::ElementsAre("layer", "'=1+1", "' @SUM(A1)", "'-2", "\"'+x;=y\"",
                                            "?=1", "a?[2J"));
}

TEST(Legend, NamesSessionsByWhatTellsThemApartOrElseByTheirFiles) {
    const auto session = [](const char* name, const char* rate) {
        const RunOverview run{.info = {.settings = {{"seed", "0"}, {"lr", rate}}}};
        return NamedResults{name, std::make_shared<Results>(Results{.runs = {run, run}})};
    };
    EXPECT_THAT(legend_labels({session("x", "0.1"), session("y", "0.2")}),
                testing::ElementsAre("lr: 0.1", "lr: 0.2"));
    EXPECT_THAT(legend_labels({session("x", "0.1"), session("y", "0.1")}),
                testing::ElementsAre("x", "y"));
}

TEST(Bits, AreSplitIntoSignExponentAndFraction) {
    const Tensor half{DType::float16, {1}, {std::byte{0x01}, std::byte{0xbc}}};
    EXPECT_EQ(describe_bits(half, 0), "1 01111 0000000001");
    EXPECT_EQ(describe_value(half, 0), "-1.0009766");
}

}  // namespace
}  // namespace twinrun::test
