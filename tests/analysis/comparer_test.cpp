#include "core/analysis/comparer.h"

#include "tests/support/compare_runs.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::SizeIs;

using test::compare;  // Or the overload below would hide it.

/// Runs the program twice, with `twin` 0 and then 1, after one step that is equal.
Report compare(const std::function<void(FakeRun& run, float twin)>& program) {
    FakeRun a = trained(1);
    FakeRun b = trained(1);
    program(a, 0);
    program(b, 1);
    return compare(a, b);
}

Finding only_origin(const Report& report) {
    EXPECT_EQ(report.verdict, Verdict::diverged);
    EXPECT_THAT(report.origins, SizeIs(1));
    return report.origins.at(0);
}

TEST(Comparer, EqualRunsAreIdenticalAndSayHowFarThatWasChecked) {
    EXPECT_EQ(compare(trained(4), trained(4)),
              (Report{.verdict = Verdict::identical,
                      .steps_compared = 4,
                      .details = RecordingReport{.ops_compared = 12, .tensors_compared = 12}}));
}

TEST(Comparer, BlamesTheOpThatGaveTwoResultsAndNoneThatInheritThem) {
    const Report report = compare(trained(5), trained(5, 2));
    const Finding origin = only_origin(report);
    EXPECT_EQ(origin.step, 2);
    EXPECT_EQ(origin.phase, Phase::backward);
    EXPECT_EQ(origin.op, "aten::upsample_bilinear2d_backward");
    EXPECT_EQ(origin.module, "gradient_module");
    EXPECT_EQ(origin.source, "fake.py:7");
    EXPECT_EQ(origin.cause, Cause::accumulation_order);
    EXPECT_EQ(report.first_loss_difference, (LossDifference{3, 0.5, 1 << 19}));
    EXPECT_EQ(present(report.largest_loss_difference).step, 4);
    EXPECT_THAT(report.recordings()->harmless, IsEmpty());
}

TEST(Comparer, AShuffledKernelInEitherRunMarksTheReportAsEmulated) {
    const Report report =
        compare(trained(1, 9, KernelMode::deterministic), trained(1, 0, KernelMode::shuffled));
    EXPECT_TRUE(report.emulated);
    EXPECT_EQ(only_origin(report).evidence, (Evidence{.symptom = Symptom::reordered_sum,
                                                      .kernel_a = {KernelMode::deterministic},
                                                      .kernel_b = {KernelMode::shuffled}}));
}

TEST(Comparer, AnotherSetUpExplainsPyTorchsKernelsButNotOurs) {
    for (const KernelMode kernel : {KernelMode::stock, KernelMode::atomic}) {
        FakeRun b = trained(1, 0, kernel);
        b.info.settings = {{"threads", "2", true}, {"note", "x"}};
        const Report report = compare(trained(1, 9, kernel), b);
        EXPECT_EQ(only_origin(report).cause,
                  kernel == KernelMode::stock ? Cause::environment : Cause::accumulation_order);
        EXPECT_EQ(report.environment_differences,
                  (std::vector<SettingDifference>{{"threads", "1", "2", true}, {"note", {}, "x"}}));
    }
}

TEST(Comparer, OtherStridesAreAnotherEnvironment) {
    FakeRun b = trained(1, 0);
    b.steps[0].ops[1].inputs[0].layout = Layout({"float32", {{1}}, {{2}}});
    EXPECT_EQ(only_origin(compare(trained(1), b)).cause, Cause::environment);
}

TEST(Comparer, AnOpThatDoesNotSumIsNotBlamedOnOrder) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.op("aten::relu", "unused", {"input"}, twin);
        run.train_step();
    });
    EXPECT_EQ(only_origin(report).cause, Cause::unknown);
}

TEST(Comparer, AnOpThatAimsSeveralValuesAtACellIsAWriteRace) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.op("aten::index_put_", "written", {"input"}, twin).contested_cells = 7;
        run.end_step();
    });
    EXPECT_EQ(only_origin(report).cause, Cause::write_race);
    EXPECT_EQ(only_origin(report).contested_cells, 7);
    EXPECT_EQ(only_origin(report).kernel_switch, "aten::index_put");
}

TEST(Comparer, ListsIndependentOriginsInOrder) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.op("aten::sum", "first", {"input"}, twin);
        run.op("aten::mean", "second", {"input"}, twin);
        run.op("aten::mm", "both", {"first", "second"});
        run.end_step();
    });
    ASSERT_THAT(report.origins, SizeIs(2));
    EXPECT_EQ(report.origins[0].op, "aten::sum");
    EXPECT_EQ(report.origins[1].op, "aten::mean");
}

TEST(Comparer, AnOutsideNumberCountsOnceItIsSavedOrHasMetDataOrIsTrainedOn) {
    const auto report_of = [](const char* way, bool meets_data, Phase phase = Phase::forward) {
        return compare([=](FakeRun& run, float twin) {
            run.load("outside", twin);
            run.phase = phase;
            run.op("aten::mul", "product", {"outside", "table"}).inputs[1].layout =
                Layout({"float32", {{meets_data ? 5 : 1}}, {{1}}});
            run.phase = Phase::forward;
            run.op(way, "nothing", {"product"}).outputs.clear();
            run.end_step(/*is_tail=*/true);
        });
    };
    const Report measured = report_of("read-out::print", false);
    EXPECT_EQ(measured.verdict, Verdict::identical);
    EXPECT_THAT(measured.recordings()->harmless, IsEmpty());
    EXPECT_THAT(measured.caveats,
                Contains(Caveat{.limit = Limit::lone_number, .subject = "fake.py:7"}));

    EXPECT_EQ(only_origin(report_of("read-out::save", false)).op, "aten::mul");
    EXPECT_EQ(only_origin(report_of("read-out::print", true)).op, "aten::mul");
    EXPECT_EQ(only_origin(report_of("read-out::print", false, Phase::backward)).op, "aten::mul");
}

TEST(Comparer, OnlyAnOpThatIsKnownToRaceIsBlamedOnTheStrengthOfAKeptHash) {
    for (const KernelMode mode : {KernelMode::stock, KernelMode::atomic}) {
        const Report report = compare([mode](FakeRun& run, float twin) {
            OpRecord& op = run.op("aten::mm", "product", {"input"}, twin);
            op.has_kept_hash = true;
            op.kernel.mode = mode;
            run.end_step();
        });
        EXPECT_EQ(only_origin(report).evidence.symptom,
                  mode == KernelMode::stock ? Symptom::unconfirmed_inputs : Symptom::reordered_sum);
    }
}

TEST(Comparer, OutsideValuesThatNeverReachTheModelAreHarmless) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.load("seconds", twin);
        run.op("aten::mean", "average", {"seconds"});
        run.train_step();
    });
    EXPECT_EQ(report.verdict, Verdict::identical);
    ASSERT_THAT(report.recordings()->harmless, SizeIs(1));
    EXPECT_EQ(report.recordings()->harmless[0].cause, Cause::data);
    EXPECT_THAT(report.caveats, Contains(Caveat{Limit::unfinished_differences}));
}

TEST(Comparer, DataIsBlamedWhereItEnteredAndInTheStepThatMattered) {
    const Report report = compare([](FakeRun& run, float twin) {
        for (const bool is_used : {false, true}) {
            run.load("file", twin);
            run.op("aten::clone", "batch", {"file"});
            if (is_used) {
                run.op("aten::mul", "hidden", {"batch", "weight"});
            }
            run.end_step();
            if (!is_used) {
                run.op("aten::zero_", "file", {}, 5);
            }
        }
    });
    const Finding origin = only_origin(report);
    EXPECT_EQ(origin.cause, Cause::data);
    EXPECT_EQ(origin.op, "aten::clone");
    EXPECT_EQ(origin.step, 2);
}

TEST(Comparer, OneShiftedGeneratorIsOneOrigin) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.op("aten::normal_", "first", {}, twin).generator = static_cast<Hash>(10 + twin);
        run.op("aten::uniform_", "second", {}, twin).generator = static_cast<Hash>(20 + twin);
        run.train_step();
    });
    EXPECT_EQ(only_origin(report).cause, Cause::random_state);
    EXPECT_EQ(only_origin(report).op, "aten::normal_");
}

TEST(Comparer, AWeightWrittenFromOutsideIsState) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.load("weight", twin);
        run.train_step();
    });
    EXPECT_EQ(only_origin(report).cause, Cause::state);
    EXPECT_EQ(only_origin(report).module, "weight");
}

TEST(Comparer, OptimizerStateThatOneRunLacksIsState) {
    const Report report = compare([](FakeRun& run, float twin) {
        if (twin == 0) {
            run.find_state("momentum", Role::optimizer_state);
        }
        run.train_step();
    });
    EXPECT_EQ(only_origin(report).evidence.symptom, Symptom::extra_layer);
}

TEST(Comparer, AnotherLearningRateIsState) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.phase = Phase::optimizer;
        run.op("aten::add_", "weight", {"weight"}, twin).scalars = static_cast<Hash>(twin);
        run.end_step();
    });
    EXPECT_EQ(only_origin(report).cause, Cause::state);
}

TEST(Comparer, ExtraOpsAreHarmlessUntilTheyChangeTheModel) {
    for (const std::string target : {"metric", "weight"}) {
        const Report report = compare([&](FakeRun& run, float twin) {
            if (twin == 1) {
                run.op("aten::mul", "scaled", {"weight", "weight"});
                run.op("aten::neg", target, {"scaled"});
            }
            run.train_step();
        });
        const auto& listed = target == "metric" ? report.recordings()->harmless : report.origins;
        EXPECT_EQ(report.verdict, target == "metric" ? Verdict::identical : Verdict::diverged);
        ASSERT_THAT(listed, SizeIs(1));
        EXPECT_EQ(listed[0].cause, Cause::control_flow);
    }
}

TEST(Comparer, ScratchOutputsRaiseNoAlarm) {
    const Report report = compare([](FakeRun& run, float twin) {
        OpRecord& forward = run.op("aten::_ctc_loss", "scratch", {"weight"}, twin);
        forward.outputs.insert(forward.outputs.begin(), forward.inputs[0]);
        run.op("aten::_ctc_loss_backward", "same", {"scratch"}, -twin);
        run.train_step();
    });
    EXPECT_EQ(report.verdict, Verdict::identical);
}

TEST(Comparer, ALayerThatDiffersIsNeverIdenticalEvenIfNoOpShowsWhy) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.load("fused", twin);
        run.layer("fused", Role::output);
        run.end_step();
    });
    EXPECT_EQ(only_origin(report).cause, Cause::unknown);
}

TEST(Comparer, WithoutLayersEveryResultCounts) {
    std::array<FakeRun, 2> runs;
    runs[1].load("x", 1);
    for (FakeRun& run : runs) {
        run.op("aten::neg", "y", {"x"});
        run.end_step(true);
    }
    EXPECT_EQ(only_origin(compare(runs[0], runs[1])).cause, Cause::data);
}

TEST(Comparer, OpsAfterTheLastStepAreComparedButNotCounted) {
    const Report report = compare([](FakeRun& run, float twin) {
        run.op("aten::sum", "score", {"weight"}, twin);
        run.end_step(true);
    });
    EXPECT_EQ(report.steps_compared, 1);
    EXPECT_EQ(only_origin(report).op, "aten::sum");
}

TEST(Comparer, SaysWhichStepsHadNoTwin) {
    const Report report = compare(trained(5), trained(2), {Ending::stopped});
    EXPECT_EQ(report.verdict, Verdict::identical);
    EXPECT_TRUE(report.interrupted);
    EXPECT_EQ(report.steps_compared, 2);
    EXPECT_THAT(report.caveats, Contains(Caveat{Limit::extra_steps, Side::a, 3}));
}

TEST(Comparer, OneCommandThatEndsAtTwoStepsHasDiverged) {
    EXPECT_EQ(only_origin(compare(trained(2), trained(5))).cause, Cause::control_flow);
}

TEST(Comparer, AShorterRunOfAnotherCommandPassesOnlyIfALimitEndedIt) {
    FakeRun shorter = trained(2);
    shorter.info.command = {"python", "new.py"};
    for (const std::int64_t limit : {0, 3}) {
        shorter.info.planned_steps = limit;
        const Report report = compare(trained(5), shorter);
        EXPECT_EQ(report.verdict, Verdict::inconclusive);
        EXPECT_THAT(report.caveats, Contains(Caveat{Limit::ended_sooner, Side::b, 3}));
    }
    shorter.info.planned_steps = 2;
    EXPECT_EQ(compare(trained(5), shorter).verdict, Verdict::identical);
}

TEST(Comparer, EqualOpsAreNoVerdictIfAllTheWorkWasOnOtherThreads) {
    std::array<FakeRun, 2> runs;
    runs[1].load("x", 1);
    for (FakeRun& run : runs) {
        run.op("aten::mm", "y", {"x"}).on_side_thread = true;
        run.op("aten::zero_", "z", {});
        run.end_step(true);
    }
    EXPECT_EQ(compare(runs[0], runs[1]).verdict, Verdict::inconclusive);
}

TEST(Comparer, RenamedLayersStillHaveTheirTwins) {
    FakeRun renamed = trained(2, 1);
    for (Step& step : renamed.steps) {
        for (LayerRecord& layer : step.layers) {
            layer.key.name = LayerName(Symbol("net." + layer.key.name.text()));
        }
    }
    EXPECT_EQ(only_origin(compare(trained(2), renamed)).step, 1);
}

TEST(Comparer, UnreadWeightsOrLossesAreNeverIdenticalWhateverElseWasRead) {
    for (const Role role : {Role::parameter, Role::loss}) {
        FakeRun run = trained(2);
        std::ranges::find(run.steps[1].layers, role, [](const LayerRecord& layer) {
            return layer.key.role;
        })->operand.hash = Hash::unread;
        const Report report = compare(run, run);
        EXPECT_GT(report.recordings()->tensors_compared, 0);
        EXPECT_EQ(report.verdict, Verdict::inconclusive);
    }
}

TEST(Comparer, AConvolutionUnderCudnnsBenchmarkIsNoRaceUnlessItWasSwitched) {
    const auto origin_with = [](KernelChoice kernel) {
        return only_origin(compare([&](FakeRun& run, float twin) {
            run.info.settings = {{"cudnn.enabled", "on", true}, {"cudnn.benchmark", "on", true}};
            run.op("aten::convolution_backward", "gradient", {"weight"}, twin).kernel = kernel;
            run.end_step();
        }));
    };
    EXPECT_EQ(origin_with({}).evidence.symptom, Symptom::cudnn_benchmark);
    EXPECT_EQ(origin_with({}).kernel_switch, "aten::convolution_backward");
    EXPECT_EQ(origin_with({KernelMode::atomic}).cause, Cause::accumulation_order);
}

TEST(Comparer, AKernelsResultCountsOnceItReachesALayerOrIfTheRunsEndUnseen) {
    const auto report_with = [](bool is_used, bool ends) {
        return compare([=](FakeRun& run, float twin) {
            run.info.has_read_outs = true;
            run.op("experts::grouped_product", "rows", {"weight"}, twin);
            run.op("aten::sum", "total", {is_used ? "rows" : "weight"});
            run.layer("total", Role::output);
            run.end_step(ends);
        });
    };
    EXPECT_EQ(report_with(false, true).verdict, Verdict::identical);
    EXPECT_EQ(only_origin(report_with(true, true)).op, "experts::grouped_product");
    EXPECT_EQ(only_origin(report_with(false, false)).op, "experts::grouped_product");
}

TEST(Comparer, AFailedOrEmptyRunIsNeverIdentical) {
    EXPECT_EQ(compare(trained(2), trained(2), {Ending::failed}).verdict, Verdict::inconclusive);
    EXPECT_EQ(compare(trained(2), trained(0)).verdict, Verdict::inconclusive);
    EXPECT_EQ(compare(trained(2), trained(2, 0), {Ending::failed}).verdict, Verdict::diverged);
}

}  // namespace
}  // namespace twinrun::test
