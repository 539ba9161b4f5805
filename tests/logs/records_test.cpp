#include <cmath>

#include "tests/logs/log_fixture.h"

namespace twinrun::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using Table = LogFixture;
using Json = LogFixture;
using Events = LogFixture;
using Folder = LogFixture;
using StepNumbers = LogFixture;

TEST_F(Table, JoinsSparseRowsThatRepeatAStep) {
    const RunOverview run =
        read("epoch,step,loss,val_loss\n0,49,0.9,\n0,99,0.8,\n0,99,,0.7\n1,149,0.6,\n");
    EXPECT_EQ(setting_of(run, "format"), "CSV");
    EXPECT_EQ(run.steps, 3);
    EXPECT_EQ(run.end.message, "");
    EXPECT_EQ(series_of(run, "loss").steps, (Steps{49, 99, 149}));
    EXPECT_EQ(series_of(run, "val_loss").steps, (Steps{99}));
}

TEST_F(Table, FindsBothRunsInAnExportOrByARunColumn) {
    for (const char* text :
         {"Step,red-1 - loss,red-1 - loss__MIN,tan-2 - _step,tan-2 - "
          "loss\n0,0.9,0.9,0,0.9\n1,0.8,0.8,1,0.7\n",
          "run,step,loss\nred-1,0,0.9\ntan-2,0,0.9\nred-1,1,0.8\ntan-2,1,0.7\n"}) {
        const std::vector<RunOverview> runs = read_all(text);
        ASSERT_EQ(runs.size(), 2);
        EXPECT_EQ(setting_of(runs[1], "run"), "tan-2");
        EXPECT_EQ(runs[1].losses.size(), 1);
        EXPECT_EQ(series_of(runs[0], "loss").values, (Values{0.9, 0.8}));
        EXPECT_EQ(series_of(runs[1], "loss").values, (Values{0.9, 0.7}));
    }
    expect_refusal("Step,a - loss,b - loss,c - loss\n0,0.9,0.8,0.7\n", "line 2: a third run, c");
    EXPECT_EQ(read("step,train - loss,val - loss\n0,0.9,0.8\n").losses.size(), 2);
}

TEST_F(Table, NamesValuesByTheirKeyAndPhase) {
    const RunOverview run =
        read("step,phase,key,value\n1,train,loss,0.9\n1,val,loss,0.5\n2,train,loss,0.8\n");
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.9, 0.8}));
    EXPECT_EQ(series_of(run, "val/loss").values, (Values{0.5}));
}

TEST_F(Table, SortsRowsThatComeNewestFirst) {
    EXPECT_EQ(read("step,loss\n3,0.7\n2,0.8\n1,0.9\n", "loss").values, (Values{0.9, 0.8, 0.7}));
}

TEST_F(Table, ReadsACommaByTheEvidenceOrRefusesIt) {
    EXPECT_EQ(read("step;loss\n1.000;1,234\n2.000;0,5\n", "loss").steps, (Steps{1000, 2000}));
    EXPECT_EQ(read("step;loss\n1;1,234\n2;0,5\n", "loss").values, (Values{1.234, 0.5}));
    EXPECT_EQ(read("step;loss\n1;1,234\n2;0.5\n", "loss").values, (Values{1234, 0.5}));
    expect_refusal("step;loss\n1;1,234\n2;1,125\n", "line 2: the comma in 1,234");
}

TEST_F(Table, SaysWhichRowsAndCellsItSkipped) {
    const RunOverview run =
        read("step,loss,acc\n1,0.9,0.1\n2,#DIV/0!,0.2\n3,0.7,0.3\n4,n/a,0.4\n5,0.5,0.5\n6,0.");
    EXPECT_EQ(series_of(run, "loss").steps, (Steps{1, 3, 5}));
    EXPECT_THAT(run.end.message, HasSubstr("line 7, is cut off"));
    EXPECT_THAT(run.end.message, HasSubstr("not understood were not compared (line 3)"));
}

TEST_F(Table, AQuotedCellMaySpanLinesButAStrayQuoteMayNot) {
    const RunOverview run = read(
        "step,note,loss\r\n1,\"a,\r\n\"\"b\"\"\",0.9\r\n\"2\",\"oops,0.8\r\n3,\"c\",0.7\r\n4,,"
        "\"0.");
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.9, 0.8, 0.7}));
    EXPECT_THAT(run.end.message, HasSubstr("not understood were not compared (line 6)"));
    EXPECT_EQ(read("a,b,loss\nx,y,0.9\n5\" disk,\"u,v\",0.8\n", "loss").values, (Values{0.9, 0.8}));
}

TEST_F(Table, FollowsAHeaderThatIsWrittenAgainInAnotherOrder) {
    EXPECT_EQ(read("step,loss\n1,0.9\n2,0.8\nloss,step\n0.7,3\n", "loss").values,
              (Values{0.9, 0.8, 0.7}));
}

TEST_F(Json, ReadsNestedFieldsAndPythonsNanFromLines) {
    const RunOverview run = read(R"({"step": 1, "train": {"loss": 0.9}, "ok": true}
{"step": 2, "train": {"loss": NaN}, "top": [1, 2]}
{"step": 3, "train": {"lo{"step": 3, "train": {"loss": 0.1}}
{"step": 4, "train": {"loss": -Infinity}}
{"step": 5, "tra)");
    EXPECT_EQ(setting_of(run, "format"), "JSON Lines");
    EXPECT_THAT(series_of(run, "train/loss").values,
                testing::ElementsAre(0.9, testing::IsNan(), -INFINITY));
    EXPECT_THAT(run.end.message, testing::AllOf(HasSubstr("line 5, is cut off"),
                                                HasSubstr("(line 3)"), HasSubstr("(top)")));
}

TEST_F(Json, ReadsOnlyTheHistoryOfATrainerState) {
    const RunOverview run = read(R"({"global_step": 2, "best_metric": null,
        "log_history": [{"loss": 0.9, "step": 1}, {"loss": 0.8, "step": 2}, {"eval_loss": 0.7, "step": 2}],
        "max_steps": 2})");
    EXPECT_EQ(setting_of(run, "format"), "trainer_state.json");
    EXPECT_EQ(run.losses.size(), 2);
    EXPECT_EQ(series_of(run, "eval_loss").steps, (Steps{2}));
}

TEST_F(Json, ReadsListsOfNumbers) {
    EXPECT_EQ(read(R"({"loss": [0.9, 0.8], "acc": [0.1]})", "loss").values, (Values{0.9, 0.8}));
    EXPECT_EQ(read("[0.9, 0.8]", "value").values, (Values{0.9, 0.8}));
    EXPECT_EQ(read("[[1.7e9, 5, 0.9], [1.8e9, 10, 0.8]]", "value").steps, (Steps{5, 10}));
}

TEST_F(Json, SettingsAboveConsoleTextDoNotMakeItJson) {
    EXPECT_EQ(read("{\n\"seed\": None\n}\nloss 0.9\na 5\" disk\nloss 0.8\n", "loss").values,
              (Values{0.9, 0.8}));
}

TEST_F(Json, NamesTheLineAtWhichADocumentIsBroken) {
    expect_refusal("{\n\"log_history\": [\n{\"loss\": 0.9},\n{\"loss\" 0.8}\n]}",
                   "line 4: the JSON is not valid");
    expect_refusal("{\n\"log_history\": [\n{\"loss\": 0.9},\n",
                   "line 1: the JSON value that starts here is cut off");
}

TEST_F(Events, ChecksumsAreThoseOfTheStandard) {
    constexpr std::uint32_t check_value = 0xe3069283;  // Of CRC-32C.
    EXPECT_EQ(masked_crc("123456789"), (check_value >> 15 | check_value << 17) + 0xa282ead8);
}

TEST_F(Events, ReadsScalarsThatAreStoredAsTensors) {
    const RunOverview run =
        read(event_record(1, "loss", proto_field(8, "\x08\x01" + proto_field(5, bytes_of(0.5F)))) +
             event_record(2, "loss", proto_field(8, "\x08\x02" + proto_field(4, bytes_of(0.1)))) +
             event_record(2, "image", proto_field(4, "")));
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.5, 0.1}));
    EXPECT_THAT(run.end.message, HasSubstr("Images"));
}

TEST_F(Events, ReadsHalfPrecisionInEachSpelling) {
    const std::string half = "\x08\x13";
    const std::string bfloat = "\x08\x0e";
    for (const std::string& tensor :
         {half + proto_field(13, varint(0xbe00)), bfloat + proto_field(13, varint(0xbfc0)),
          half + proto_field(4, bytes_of<std::uint16_t>(0xbe00)),
          bfloat + proto_field(4, bytes_of<std::uint16_t>(0xbfc0)),
          half + proto_field(13, varint(0xffffffffbfc00000))}) {
        EXPECT_EQ(read(event_record(1, "loss", proto_field(8, tensor)), "loss").values,
                  Values{-1.5});
    }
    const std::string pair = half + proto_field(13, varint(0x3c00) + varint(0x3c00));
    expect_refusal(event_record(1, "loss", proto_field(8, pair)), "has no scalars");
}

TEST_F(Events, CutAtAnyByteKeepsItsWholeRecords) {
    const std::string first = scalar_record(1, "loss", 0.9F);
    const std::string second = scalar_record(2, "loss", 0.8F);
    for (std::size_t size = 1; size < second.size(); ++size) {
        const RunOverview run = read(first + second.substr(0, size));
        EXPECT_EQ(series_of(run, "loss").values, (Values{0.9F}));
        EXPECT_THAT(run.end.message, HasSubstr("cut off"));
    }
}

TEST_F(Events, NeverReadsADamagedValue) {
    std::string damaged = scalar_record(2, "loss", 0.8F);
    damaged[damaged.size() - 6] ^= 1;
    const RunOverview run =
        read(scalar_record(1, "loss", 0.9F) + damaged + scalar_record(3, "loss", 0.7F));
    EXPECT_EQ(series_of(run, "loss").steps, (Steps{1, 3}));
    EXPECT_THAT(run.end.message, HasSubstr("Damaged records"));
}

TEST_F(Folder, JoinsEventFilesInTheirOrderAndByTheirSubfolders) {
    write("events.out.tfevents.900.host",
          scalar_record(1, "loss", 4) + scalar_record(2, "loss", 3) + scalar_record(3, "loss", 2));
    write("events.out.tfevents.1000.host",
          scalar_record(2, "loss", 1) + scalar_record(3, "loss", 0.5F));
    write("acc_top1/events.out.tfevents.901.host", scalar_record(1, "acc", 0.5F));
    write("validation/events.out.tfevents.902.host", scalar_record(1, "loss", 5));
    ASSERT_TRUE(is_log_folder(folder.path()));
    const RunOverview run = read_logs(folder.path()).at(0);
    EXPECT_EQ(series_of(run, "loss").values, (Values{4, 1, 0.5}));
    EXPECT_EQ(series_of(run, "acc_top1/acc").values, (Values{0.5}));
    EXPECT_EQ(series_of(run, "validation/loss").values, (Values{5}));
    EXPECT_THAT(run.end.message, HasSubstr("overlap from step 2"));
}

TEST_F(Folder, ResultsOfAddHparamsBelongToTheLastStepOfTheirWriter) {
    const std::string settings = event_record(0, "_hparams_/experiment", "");
    write("a/events.out.tfevents.900.host",
          scalar_record(1, "mse", 0.75F) + scalar_record(2, "mse", 0.5F));
    write("a/900.5/events.out.tfevents.900.host", settings + scalar_record(0, "loss", 0.25F));
    write("a/900.75/events.out.tfevents.900.host", settings + scalar_record(0, "loss", 0.125F));
    write("a/best/one/events.out.tfevents.901.host", settings + scalar_record(1, "acc", 0.5F));
    write("a/none/events.out.tfevents.902.host", settings);
    // Lightning writes the settings into the file of the run itself.
    write("b/events.out.tfevents.903.host",
          settings + scalar_record(1, "mse", 0.75F) + scalar_record(2, "mse", 0.5F));
    const std::vector<RunOverview> runs = read_logs(folder.path());
    ASSERT_EQ(runs.size(), 2);
    EXPECT_EQ(series_of(runs[0], "hparams 1/loss").at(2), 0.25);
    EXPECT_EQ(series_of(runs[0], "hparams 2/loss").at(2), 0.125);
    EXPECT_EQ(series_of(runs[0], "hparams 3/acc").steps, Steps{1});
    EXPECT_EQ(series_of(runs[0], "mse"), series_of(runs[1], "mse"));
}

TEST_F(Folder, HoldsOneRunAVersionAndNoMoreThanTwo) {
    EXPECT_FALSE(is_log_folder(folder.path()));
    EXPECT_THAT([&] { read_logs(folder.path()); }, fails_with("holds no event files"));
    write("version_9/metrics.csv", "step,loss\n1,0.9\n");
    write("version_10/metrics.csv", "step,loss\n1,0.8\n");
    const std::vector<RunOverview> runs = read_logs(folder.path());
    EXPECT_EQ(setting_of(runs.at(1), "run"), "version_10");
    EXPECT_EQ(series_of(runs.at(1), "loss").values, (Values{0.8}));
    write("version_11/metrics.csv", "step,loss\n1,0.7\n");
    EXPECT_THAT([&] { read_logs(folder.path()); }, fails_with("holds 3 runs"));
}

TEST_F(Folder, TakesTheHistoryOfTheLastCheckpoint) {
    write("checkpoint-9/trainer_state.json", R"({"log_history": [{"loss": 0.9, "step": 9}]})");
    write("checkpoint-10/trainer_state.json",
          R"({"log_history": [{"loss": 0.9, "step": 9}, {"loss": 0.8, "step": 10}]})");
    const std::vector<RunOverview> runs = read_logs(folder.path());
    ASSERT_EQ(runs.size(), 1);
    EXPECT_EQ(runs[0].steps, 2);
}

TEST_F(StepNumbers, OtherCountersLeaveTheStepsOfTheLossAlone) {
    for (const char* text :
         {"epoch,phase,step,loss\n0,train,0,0.9\n0,train,1,0.8\n0,val,0,0.7\n1,train,0,0.6\n1,"
          "train,1,0.5\n1,val,0,0.4\n",
          "epoch 0 step 0 loss 0.9\nepoch 0 step 1 loss 0.8\nepoch 0 step 500 val_loss 0.7\nepoch "
          "1 step 0 loss 0.6\nepoch 1 step 1 loss 0.5\nSaving checkpoint at step 8\n",
          "step 0 loss 0.9\nstep 1 loss 0.8\nstep 0 val_loss 0.7\nstep 2 loss 0.6\nstep 3 loss "
          "0.5\nstep 0 val_loss 0.4\n",
          "epoch 0.0 step 0 loss 0.9\nepoch 0.5 step 1 loss 0.8\nepoch 1.0 step 0 loss 0.6\nepoch "
          "1.5 step 1 loss 0.5\n"}) {
        const ScalarSeries loss = read(text, "loss");
        EXPECT_EQ(loss.steps, (Steps{0, 1, 2, 3})) << text;
        EXPECT_EQ(loss.values, (Values{0.9, 0.8, 0.6, 0.5})) << text;
    }
    const std::string batches =
        "val batch 0 loss 0.1\nval batch 1 loss 0.2\nval batch 2 loss 0.3\n";
    EXPECT_EQ(read("epoch 0 loss 0.9\n" + batches + "epoch 1 loss 0.8\n" + batches +
                       "epoch 2 loss 0.7\n" + batches,
                   "loss")
                  .steps,
              (Steps{0, 1, 2}));
}

TEST_F(StepNumbers, SeriesThatComeInTurnKeepTheirSteps) {
    EXPECT_EQ(
        read("key,value,step\nloss,0.9,1\nloss,0.8,2\nloss,0.7,3\nacc,0.1,1\nacc,0.2,3\n", "acc")
            .steps,
        (Steps{1, 3}));
    EXPECT_EQ(
        first_difference(
            R"([{"loss": 0.9, "step": 10}, {"loss": 0.8, "step": 20}, {"eval_loss": 0.7@, "step": 20}, {"eval_loss": 0.6, "step": 20}])"),
        20);
}

TEST_F(StepNumbers, ProcessesAreKeptApartInAnyOrder) {
    for (const char* text : {"step,rank,loss\n0,1,0.5\n0,0,0.9\n1,0,0.8\n1,1,0.4\n",
                             "[GPU0] step 0 loss 0.9\n[GPU0] step 1 loss 0.8\n[GPU1] step 0 loss "
                             "0.5\n[GPU 1] step 1 loss 0.4\n"}) {
        EXPECT_EQ(read(text, "loss").values, (Values{0.9, 0.8})) << text;
        EXPECT_EQ(read(text, "rank 1/loss").steps, (Steps{0, 1})) << text;
    }
    EXPECT_EQ(read("step,rank,loss\n0,1,0.9\n1,0,0.8\n", "rank").values, (Values{1, 0}));
    EXPECT_EQ(read("[GPU1] step 0 loss 0.9\n[GPU1] step 1 loss 0.8\n", "loss").steps.size(), 2);
}

TEST_F(StepNumbers, ASecondRunStartsWithTheFirstProcessThatPrints) {
    const std::string once =
        "[rank0] step 0 loss 0.9\n[rank1] step 0 loss 0.5\n[rank0] step 1 loss 0.8\n[rank1] step 1 "
        "loss 0.4\n";
    const std::vector<RunOverview> runs =
        read_all(once + once + "[rank1] step 2 loss 0.3\n[rank1] step 3 loss 0.2\n");
    EXPECT_EQ(series_of(runs.at(0), "loss"), series_of(runs.at(1), "loss"));
}

TEST_F(StepNumbers, TheFirstLineMayHoldSeveralSteps) {
    EXPECT_EQ(read("step 1 step 2 step 1 loss 0.9\nstep 3 loss 0.8\n", "loss").values,
              (Values{0.9, 0.8}));
}

TEST_F(StepNumbers, RunsMayStandSideBySide) {
    const std::vector<RunOverview> runs = read_all("step  run1  run2\n1  0.9  0.9\n2  0.8  0.7\n");
    EXPECT_EQ(series_of(runs.at(0), "value").at(2), 0.8);
    EXPECT_EQ(series_of(runs.at(1), "value").at(2), 0.7);
}

TEST_F(StepNumbers, ACountedStepIsLocatedByItsPlace) {
    EXPECT_THAT(not_observed(compare("loss 0.91\nloss 0.81\n", "loss 0.91\nloss 0.82\n")),
                Contains(HasSubstr("the 2nd logged value of loss")));
}

}  // namespace
}  // namespace twinrun::test
