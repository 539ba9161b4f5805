#include <cmath>

#include "core/base/text.h"
#include "core/report/csv.h"
#include "core/report/json.h"
#include "core/report/text_report.h"
#include "core/report/wording/diagnosis.h"
#include "core/report/wording/tensors.h"
#include "core/results/stored_json.h"
#include "core/view/curves.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Report diverged_report() {
    return {.verdict = Verdict::diverged,
            .emulated = true,
            .steps_compared = 67,
            .origins = {{.phase = Phase::backward,
                         .op = "aten::upsample_bilinear2d_backward",
                         .module = "head.upsample",
                         .source = "train.py:41",
                         .cause = Cause::accumulation_order,
                         .certainty = Certainty::observed,
                         .evidence = {Symptom::reordered_sum}}},
            .first_loss_difference = LossDifference{1, 2.4e-7, 2},
            .largest_loss_difference = LossDifference{65, 0.10812},
            .environment_differences = {{"OMP_NUM_THREADS", "1", std::nullopt, true},
                                        {"NOTE", "", "x"}},
            .caveats = {{Limit::extra_steps, Side::b, 3}},
            .details = RecordingReport{
                .harmless = {{.step = 3, .module = "timer", .cause = Cause::data}},
                .layers = {{{LayerName(Symbol("first"))}, {Measure::equal}},
                           {{LayerName(Symbol("second"))}, {Measure::estimated, HUGE_VAL, 2e-7}}},
                .layers_step = 4}};
}

Results results_with(const Report& report) {
    return {.runs = {{.steps = 2, .emulated = true, .losses = {{"total", {0.1, 2}}}},
                     {.steps = 1, .losses = {{"=a,\"b\"", {0.25}}}}},
            .report = report,
            .growth = {{0, {Measure::equal}, {}, {Measure::estimated, 3, 1e-7}}}};
}

Results read_back(const StoredTrials& stored) {
    Results results;
    take_stored_trials(stored, results);
    return results;
}

TEST(Sentences, TellWhereTheRunsPartedAndWhatTheLossShows) {
    const Answer answer = answer_for(results_with(diverged_report()));
    EXPECT_EQ(answer.headline,
              "Diverged at step 0, in the backward of head.upsample (bilinear upsampling): same "
              "inputs, different result.");
    EXPECT_EQ(answer.detail,
              "Cause: accumulation-order. The loss shows it at step 1 (2 ULP) and is 0.108 apart "
              "by step 65.");
    EXPECT_THAT(answer.cure,
                testing::EndsWith("Try torch.use_deterministic_algorithms(True). If the two are "
                                  "only meant to agree up to rounding, add --allow rounding."));
}

TEST(Sentences, IdenticalSaysHowFarItLooked) {
    EXPECT_EQ(
        answer_for(
            results_with({.verdict = Verdict::identical, .interrupted = true, .steps_compared = 1}))
            .headline,
        "Identical in every bit for 1 step, until the recording was stopped.");
}

TEST(Json, ReadsBackAsTheSameReport) {
    Report report = diverged_report();
    EXPECT_EQ(report_from_json(to_json(results_with(report))), report);
    report.largest_loss_difference = LossDifference{9, HUGE_VAL};
    EXPECT_EQ(report_from_json(to_json(results_with(report))), report);
    EXPECT_THAT([] { report_from_json("{}"); }, fails_with("unreadable"));
}

TEST(Json, ALeadHasAReasonAndARun) {
    Report report = diverged_report();
    report.origins[0].leads = {{.symptom = Symptom::seeded_in_one, .only_in = Side::b}};
    const std::string json = to_json(results_with(report));
    EXPECT_THAT(json, testing::ContainsRegex(R"("reason": "seeded_in_one",\s*"run": "B")"));
    EXPECT_EQ(report_from_json(json), report);
}

TEST(Json, AResultBeyondRoundingReadsBackAlsoAsFormat2StoredIt) {
    Finding beyond{.step = 2, .phase = Phase::forward, .op = "aten::gelu"};
    beyond.evidence.symptom = Symptom::scaled;
    beyond.evidence.excess = {"first", Role::output, 0.5, 1e-7, 2, "", Side::a, true};
    EXPECT_EQ(
        present(read_back(trials_to_store({.rounding = RoundingReport{.first_beyond = beyond}}))
                    .rounding)
            .first_beyond,
        beyond);
    EXPECT_EQ(
        present(read_back(
                    {.rounding =
                         StoredRounding{
                             R"({"first_beyond": {"step": 2, "phase": "forward", "op": "aten::gelu",
        "run": "A", "narrowed": true, "layer": "first", "role": "output", "distance": 0.5,
        "floor": 1e-7, "symptom": "scaled", "factor": 2, "weight": null, "values": []}})"}})
                    .rounding)
            .first_beyond,
        beyond);
}

TEST(Json, ReadsBackEachKindOfComparison) {
    Results results =
        results_with({.details = LogReport{Closeness{ComparedTo::decimals, 4},
                                           7,
                                           {{.name_a = "eta", .left_out = LeftOut::time_left}}}});
    results.runs[0].info.kind = RunKind::log;
    EXPECT_EQ(report_from_json(to_json(results)).details, present(results.report).details);
    results = results_with({.details = CheckpointReport{1, {{{LayerName(Symbol("w"))}}}}});
    results.runs[0].info.kind = RunKind::checkpoint;
    EXPECT_EQ(report_from_json(to_json(results)).details, present(results.report).details);
}

TEST(Json, StoredAdviceIsWordedAnewUnlessItIsAllThatFormat1Kept) {
    const auto advice_for = [](const std::string& facts) {
        const Report report = report_from_json(
            R"({"kind": "recording", "logs": null, "origins": [{"evidence": "old", "advice": "Old.")" +
            facts + "}]}");
        return diagnose(report.origins.at(0)).advice;
    };
    EXPECT_THAT(advice_for(R"(, "facts": {"symptom": "compiled_result"})"),
                HasSubstr("use_deterministic_algorithms"));
    EXPECT_EQ(advice_for(""), "Old.");
    EXPECT_EQ(
        advice_for(R"(, "leads": [], "facts": {"symptom": "arguments", "generator": "numpy"})"),
        "Old.");
}

TEST(Json, AnExplanationReadsBackWithEveryKindOfArgument) {
    using Kind = CallValue::Kind;
    const CallArgument list{"x",
                            true,
                            true,
                            {{Kind::none},
                             {Kind::flag, 1},
                             {Kind::integer, -3},
                             {Kind::real, 0, "inf"},
                             {Kind::text},
                             {Kind::device, 0, "cuda"},
                             {Kind::tensor, 0, "", {2}, {1}, true},
                             {Kind::unsupported}}};
    const Explanation explanation{
        .call = Call{"aten::f", "", {list, {"y", false, false, {{Kind::none}}}}},
        .replays = {{.run = Side::b}, {.errors = {HUGE_VAL, 0.5}}}};
    EXPECT_EQ(
        read_back(trials_to_store({.trials = {.explanation = explanation}})).trials.explanation,
        explanation);
}

TEST(TextReport, LabelsEmulationAndCarriesNoEscapeCodes) {
    Report report = diverged_report();
    report.origins[0].module = "\x1b[2Jhead";
    const std::string text = to_text(answer_for(results_with(report)));
    EXPECT_THAT(text, HasSubstr(emulation_notice));
    EXPECT_THAT(text, HasSubstr("OMP_NUM_THREADS: 1 in A, unset in B"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST(TextReport, WithoutALossTheLayersTellTheStory) {
    const std::string text = to_text(answer_for({.runs = {{}, {}}, .report = diverged_report()}));
    EXPECT_THAT(text, HasSubstr("Equal for 1 layer, and different from second on."));
    EXPECT_THAT(text, HasSubstr("in step 4\n  Distance    Layer\n  equal       first: output\n  "
                                "about 2e-7  second: output\n"));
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
        grid.layers.push_back({LayerName(Symbol(name))});
    }
    std::vector<std::string> names;
    const auto layers = layers_in(grid, LayerView::outputs);
    write_layers_csv([&] { return std::exchange(grid, {}); }, layers, false,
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

TEST(Legend, NamesSessionsByTheirKernelsWhateverElseDiffers) {
    const auto session = [](const char* kernels, const char* folder) {
        const RunOverview run{.info = {.settings = {{"folder", folder}, {"kernels", kernels}}}};
        return NamedResults{"s", std::make_shared<Results>(Results{.runs = {run, run}})};
    };
    EXPECT_THAT(
        legend_labels({session("atomic", "/a"),
                       session("atomic,aten::upsample_bilinear2d_backward=deterministic", "/b")}),
        testing::ElementsAre("atomic", "deterministic"));
}

TEST(FixToPaste, IsACommandOrCodeAndElseACommentButNeverAGuess) {
    Report report = diverged_report();
    Finding& origin = report.origins.front();
    const auto paste = [&] {
        const RunOverview run{.info = {.command = {"python", "a b.py"}}};
        return answer_for({{run, run}, report}).to_paste();
    };
    origin.change_at = "train.py:41";
    EXPECT_THAT(paste(), testing::StartsWith("# First differs at train.py:41. This op adds"));
    origin.leads = {{.symptom = Symptom::never_seeded, .subject = "random"}};
    EXPECT_EQ(paste(), "random.seed(0)");
    origin.kernel_switch = "aten::x; rm";
    EXPECT_EQ(paste(), "twinrun exec --kernels 'x; rm=deterministic' -- python 'a b.py'");
}

TEST(Bits, AreSplitIntoSignExponentAndFraction) {
    const Tensor half{DType::float16, {1}, {std::byte{0x01}, std::byte{0xbc}}};
    EXPECT_EQ(describe_bits(half, 0), "1 01111 0000000001");
    EXPECT_EQ(describe_value(half, 0), "-1.0009766");
}

}  // namespace
}  // namespace twinrun::test
