#include "core/report/answer.h"

#include <set>

#include "core/base/text.h"
#include "core/report/json.h"
#include "core/report/markdown_report.h"
#include "core/report/page/html_report.h"
#include "core/report/text_report.h"
#include "core/report/wording/diagnosis.h"
#include "core/report/wording/phrases.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Finding tensor_from_outside() {
    return {.step = 2,
            .phase = Phase::forward,
            .op = "aten::lift_fresh",
            .source = "train.py:20",
            .cause = Cause::data,
            .evidence = {Symptom::outside_input},
            .change_at = "train.py:20"};
}

Results diverged_at(const Finding& finding) {
    RunOverview run{.steps = 3};
    run.source = {{"train.py:20", "data.py:9"}, {"    x = torch.tensor(a)", "rng = default_rng()"}};
    return {{run, run}, Report{.verdict = Verdict::diverged, .origins = {finding}}};
}

std::vector<std::string> where_of(const Finding& finding) {
    std::vector<std::string> lines;
    for (const auto& [text, code] : answer_for(diverged_at(finding)).where) {
        lines.push_back(join({text, code}, " | "));
    }
    return lines;
}

TEST(Answer, EverySymptomHasItsOwnWordsAndShowsInEveryLayout) {
    std::set<std::string> all_words;
    for (const Symptom symptom : all_values<Symptom>()) {
        SCOPED_TRACE(name_of(symptom));
        Finding finding = tensor_from_outside();
        finding.evidence = {.symptom = symptom, .a = name_of(symptom)};
        const Diagnosis words = diagnose(finding);
        EXPECT_EQ(words.clause.empty() || words.advice.empty(), symptom == Symptom::stored_words);
        EXPECT_TRUE(all_words.insert(words.clause + words.advice).second);

        const auto results = std::make_shared<Results>(diverged_at(finding));
        for (const std::string& layout :
             {to_text(answer_for(*results)), to_html({{{"s", results}}}), to_json(*results)}) {
            EXPECT_THAT(layout, HasSubstr(words.clause));
            EXPECT_THAT(layout, HasSubstr(words.advice));
        }
        EXPECT_THAT(to_markdown(*results), HasSubstr("x = torch.tensor(a)"));
    }
}

TEST(Answer, EveryLimitHasItsOwnSentence) {
    std::set<std::string> sentences;
    for (const Limit limit : all_values<Limit>()) {
        const Report report{.caveats = {{.limit = limit, .subject = "x"}}};
        EXPECT_TRUE(sentences.insert(not_observed(report).at(0)).second) << name_of(limit);
    }
}

TEST(Answer, SaysWhatWhereAndWhatToChangeInEightLinesWithoutDispatcherNames) {
    Finding finding = tensor_from_outside();
    finding.leads = {{.symptom = Symptom::no_seed, .call = "default_rng", .line = "data.py:9"},
                     {.symptom = Symptom::set_order, .line = "data.py:3"}};
    finding.change_at = "data.py:9";
    Results results = diverged_at(finding);
    results.runs[0].emulated = true;
    const std::string text = to_text(answer_for(results));
    std::vector<std::string> lines = split(text, '\n');
    lines.resize(8);
    for (const char* part :
         {"step 2", "may be because `default_rng()` at data.py:9 has no seed", "Emulated",
          "First differs at train.py:20", "Write default_rng(0) at data.py:9."}) {
        EXPECT_THAT(join(lines, "\n"), HasSubstr(part));
    }
    EXPECT_THAT(text, HasSubstr("Further causes\n  It may also be because the set at data.py:3"));
    EXPECT_THAT(text, Not(HasSubstr("aten::")));
    EXPECT_THAT(to_json(results), HasSubstr("aten::lift_fresh"));
}

TEST(Answer, CallsALineTheLineToChangeOnlyIfThatWasShown) {
    Finding finding = tensor_from_outside();
    const std::string first_differs = "First differs at train.py:20 | x = torch.tensor(a)";
    finding.certainty = Certainty::observed;
    EXPECT_THAT(where_of(finding), ElementsAre(first_differs));

    finding.leads = {{.symptom = Symptom::no_seed, .line = "data.py:9"}};
    finding.change_at = "data.py:9";
    EXPECT_THAT(
        where_of(finding),
        ElementsAre(first_differs, "The line to change is data.py:9 | rng = default_rng()"));
    finding.certainty = Certainty::unknown;
    EXPECT_THAT(where_of(finding),
                ElementsAre(first_differs, "It may come from data.py:9 | rng = default_rng()"));
}

TEST(Answer, GivesTheCommandForTrialsThatWouldTakeTooLong) {
    Results results = diverged_at(tensor_from_outside());
    results.runs[0].info.command = results.runs[1].info.command = {"python", "my train.py"};
    results.trials.cause_search = {.outcome = SearchOutcome::too_long};
    EXPECT_THAT(answer_for(results).cure,
                HasSubstr("twinrun fix -o test.h5 --steps 3 -- python 'my train.py'"));
    results.trials.cause_search->outcome = SearchOutcome::no_input;
    EXPECT_THAT(answer_for(results).cure, Not(HasSubstr("To test")));
}

TEST(Answer, ShowsALibrarysLineBesideItsCaller) {
    Finding finding = tensor_from_outside();
    finding.source = "/env/lib/python3.11/site-packages/trl/trainer.py:7";
    finding.caller = "train.py:20";
    finding.certainty = Certainty::observed;
    finding.evidence = {Symptom::unwritten_memory};
    EXPECT_THAT(
        where_of(finding),
        ElementsAre(
            "First differs at trl/trainer.py:7, called from train.py:20 | x = torch.tensor(a)"));
}

TEST(Answer, CountsTheOpsThatWouldRaceUnlessAskedForThem) {
    const Report report{
        .verdict = Verdict::identical,
        .details = RecordingReport{.would_race = {{"aten::index_add", "a", "m.py:1"},
                                                  {"aten::index_add", "b", "m.py:1"},
                                                  {"aten::convolution_backward", "", "m.py:2"}}}};
    const Answer answer = answer_for({{{}, {}}, report});
    EXPECT_THAT(to_text(answer),
                testing::EndsWith("\nWould race on a GPU: 2 ops, which --strict lists.\n"));
    EXPECT_THAT(
        to_text(answer, true),
        testing::EndsWith("  index_add at m.py:1, in a and 1 more\n  convolution at m.py:2\n"));
}

TEST(Answer, AFailedRunsTracebackIsASectionOfItsOwn) {
    const RunEnd end{Ending::failed, "It exited with status 1.", "", "  File x\nValueError: no"};
    const Answer answer = answer_for({{{.end = end}}});
    EXPECT_EQ(answer.detail, "It exited with status 1.");
    EXPECT_THAT(answer.spotlight.as_text(), ElementsAre("    File x", "> ValueError: no"));
    EXPECT_EQ(std::pair(answer.tone, answer.status), std::pair(Tone::alarm, Status::undecided));
}

TEST(Phrases, OfTwoLongCommandsOnlyTheWordsThatDifferAreShown) {
    const auto differences = [](const std::string& a, const std::string& b) {
        const std::string start = "python train.py --model gpt2 --data wikitext ";
        return describe(SettingDifference{"command", start + a, start + b});
    };
    EXPECT_EQ(differences("--lr 1 --seed 2 --amp", "--lr 2 --seed 1 --amp"),
              "command: … --lr 1 --seed 2 … in A, … --lr 2 --seed 1 … in B");
    EXPECT_EQ(differences("--amp", "--amp --resume"), "command: … in A, … --resume in B");
    EXPECT_THAT(differences("a b", "b a"), HasSubstr("wikitext a b in A"));
    EXPECT_EQ(describe(SettingDifference{"command", "python a.py", "python b.py"}),
              "command: python a.py in A, python b.py in B");
}

TEST(Phrases, OpsHaveTheNamesThatUsersCallThemBy) {
    EXPECT_EQ(op_title("aten::native_layer_norm_backward"), "layer_norm");
    EXPECT_EQ(op_title("aten::_softmax_backward_data"), "softmax");
    EXPECT_EQ(op_title("aten::_foreach_add_"), "add");
    EXPECT_EQ(op_title("c10d::allreduce_"), "allreduce");
    EXPECT_EQ(op_title("DataLoader"), "DataLoader");
}

}  // namespace
}  // namespace twinrun::test
