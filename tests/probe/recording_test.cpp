#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <thread>

#include "core/probe/probe.h"
#include "core/probe/record/run_settings.h"
#include "tests/support/compare_runs.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;

class Recording : public testing::Test {
protected:
    std::vector<Step> record(const std::function<void()>& program, const std::string& name = "a") {
        settings.journal = folder / name;
        at::manual_seed(0);
        probe::Recording recording(settings, {}, c10::kCPU);
        program();
        recording.finish();
        JournalReader journal(settings.journal);
        std::vector<Step> steps;
        while (auto step = journal.next()) {
            steps.push_back(std::move(*step));
        }
        return steps;
    }

    Report compare_twins(const std::function<void(int twin)>& program) {
        record([&] { program(0); }, "a");
        record([&] { program(1); }, "b");
        return compare_journals(folder / "a", folder / "b");
    }

    /// Steps of a model with one weight of 1,000 floats.
    static void train(int steps) {
        const at::Tensor weight = at::randn({1000}).requires_grad_();
        probe::watch_state(
            [=] { return std::vector<probe::StateTensor>{{"w", Role::parameter, weight}}; });
        for (int step = 0; step < steps; ++step) {
            const at::Tensor loss =
                probe::layer("square", [&] { return weight.mul(weight); }).sum();
            probe::loss("loss", loss);
            loss.backward();
            probe::optimizer_step([&] { weight.data().sub_(weight.grad(), 0.01); });
        }
    }

    static std::vector<std::string> op_names(const Step& step) {
        std::vector<std::string> names;
        names.reserve(step.ops.size());
        for (const OpRecord& op : step.ops) {
            names.push_back(op.name.text());
        }
        return names;
    }

    static std::vector<StepIndex> steps_with_tensors(const std::vector<Step>& steps) {
        std::vector<StepIndex> indices;
        for (const Step& step : steps) {
            if (!step.is_tail && step.layers.front().tensor) {
                indices.push_back(step.index);
            }
        }
        return indices;
    }

    ScratchFolder folder;
    ProbeSettings settings;
};

TEST_F(Recording, HoldsOpsButNotTheirPartsNorViewsNorAllocations) {
    const at::Tensor matrix = at::randn({4, 4});
    const auto steps = record([&] { at::empty_like(matrix).copy_(matrix.t().mm(matrix)).mean(); });
    ASSERT_EQ(steps.size(), 1);
    EXPECT_TRUE(steps[0].is_tail);
    EXPECT_THAT(op_names(steps[0]), ElementsAre("aten::mm", "aten::copy_", "aten::mean"));
    const auto& ops = steps[0].ops;
    EXPECT_EQ(ops[0].inputs[0].layout.text(), "float32[4,4] strides[1,4]");
    EXPECT_EQ(ops[0].inputs[0].buffer, ops[0].inputs[1].buffer);
    ASSERT_EQ(ops[1].inputs.size(), 1) << "what copy_ overwrites is no input";
    EXPECT_EQ(ops[1].outputs.at(0).hash, ops[0].outputs.at(0).hash);
}

TEST_F(Recording, SeesOtherThreadsAndEndsWithItsObject) {
    const at::Tensor one = at::ones({1});
    EXPECT_THAT(op_names(record([&] { std::jthread([&] { one.neg(); }); }).at(0)),
                ElementsAre("aten::neg"));
    const auto size = file_size(folder / "a");
    train(1);
    EXPECT_EQ(file_size(folder / "a"), size);
}

TEST_F(Recording, GivesEachOpItsPhaseAndABackwardOpItsForwardSite) {
    const Step step = record([] { train(1); }).at(0);
    std::vector<Phase> phases;
    std::map<Phase, Site> sites_of_mul;
    for (const OpRecord& op : step.ops) {
        if (phases.empty() || phases.back() != op.phase) {
            phases.push_back(op.phase);
        }
        if (op.name.text() == "aten::mul") {
            sites_of_mul[op.phase] = op.site;
        }
    }
    EXPECT_THAT(phases,
                ElementsAre(Phase::setup, Phase::forward, Phase::backward, Phase::optimizer));
    EXPECT_EQ(sites_of_mul[Phase::backward], sites_of_mul[Phase::forward]);
    EXPECT_EQ(sites_of_mul[Phase::backward].module.text(), "square");
    EXPECT_THAT(sites_of_mul[Phase::backward].source.text(),
                testing::StartsWith("tests/probe/recording_test.cpp:"));
}

TEST_F(Recording, HoldsEachLayersTensorsAndTheStateAsTheStepFoundIt) {
    const auto steps = record([] { train(2); });
    std::vector<std::string> layers;
    for (const LayerRecord& layer : steps.at(0).layers) {
        layers.push_back(layer.key.name.text() + " " + name_of(layer.key.role));
    }
    EXPECT_THAT(layers, ElementsAre("square output", "loss loss", "square output_gradient",
                                    "w gradient", "w parameter"));
    EXPECT_NEAR(steps[0].layers[1].loss, 1000, 150);
    EXPECT_DOUBLE_EQ(steps[0].layers[2].summary.norm, std::sqrt(1000));
    EXPECT_EQ(steps.at(1).found_state.at(0).operand.hash, steps[0].layers[4].operand.hash);
}

TEST_F(Recording, NumbersTheCallsOfAModuleWithinAStep) {
    const auto steps = record([] {
        for (int call = 0; call < 2; ++call) {
            probe::layer("relu", [] { return at::ones({1}); });
        }
    });
    EXPECT_EQ(steps.at(0).layers.at(1).key.name.text(), "relu#2");
}

TEST_F(Recording, StoresTensorsAtPowersOfTwoWithinTheBudget) {
    EXPECT_THAT(steps_with_tensors(record([] { train(10); })), ElementsAre(0, 1, 2, 4, 8));
    settings.tensors.budget = 20'000;  // The four tensors of step 0, and one more.
    EXPECT_THAT(steps_with_tensors(record([] { train(10); })), ElementsAre(0, 1));
    settings.tensors.policy = TensorPolicy::all;
    EXPECT_THAT(steps_with_tensors(record([] { train(4); })), ElementsAre(0, 1, 2, 3));
    settings.tensors.policy = TensorPolicy::none;
    EXPECT_THAT(steps_with_tensors(record([] { train(4); })), ElementsAre());
}

TEST_F(Recording, ReusesBufferIdsSoThatTablesDoNotGrowWithTheSteps) {
    const auto steps = record([] { train(50); });
    for_each_operand(steps.at(49),
                     [](const Operand& operand) { EXPECT_LT(operand.buffer, BufferId{40}); });
}

TEST_F(Recording, CountsRunningStatisticsAsOutputsOfBatchNorm) {
    const at::Tensor input = at::randn({4, 2});
    const at::Tensor mean = at::zeros({2});
    const at::Tensor variance = at::ones({2});
    const OpRecord op =
        record([&] { at::batch_norm(input, {}, {}, mean, variance, true, 0.1, 1e-5, false); })
            .at(0)
            .ops.at(0);
    ASSERT_EQ(op.outputs.size(), 5);
    EXPECT_EQ(op.outputs[4].buffer, op.inputs.back().buffer);
    EXPECT_NE(op.outputs[4].hash, op.inputs.back().hash);
}

TEST_F(Recording, SurvivesTensorsThatItCannotReadAndSaysSo) {
    const Report report = compare_twins([](int) {
        at::ones({2, 2}).to_mkldnn().relu();
        at::ones({2}, at::kMeta).neg();
        at::randn({2}, at::kComplexFloat).conj().mul(2);
        at::ones({2, 2, 2, 2, 2, 2, 2, 2, 2}).permute({8, 7, 6, 5, 4, 3, 2, 1, 0}).sum();
    });
    EXPECT_EQ(report.verdict, Verdict::identical);
    EXPECT_THAT(report.caveats,
                ElementsAre(Caveat{.limit = Limit::unread_tensors, .subject = "mkldnn"}));
}

TEST_F(Recording, ReadsTheValuesAndTheIndicesOfSparseTensors) {
    for (const bool moves_it : {false, true}) {
        for (const bool is_compressed : {false, true}) {
            const at::Tensor dense = at::tensor({0.0F, 1.0F}).view({1, 2});
            std::array twins{dense, moves_it ? dense.flip(1) : dense.mul(2)};
            for (at::Tensor& twin : twins) {
                twin = is_compressed ? twin.to_sparse_csr() : twin.to_sparse();
            }
            const Report report = compare_twins(
                [&](int twin) { probe::layer("x", [&] { return at::Tensor(twins[twin]); }); });
            EXPECT_EQ(report.verdict, Verdict::diverged) << moves_it << is_compressed;
        }
    }
}

TEST_F(Recording, AKeptHashNeverHidesAWrite) {
    const std::array<std::function<void(const at::Tensor&, int)>, 3> writes{
        [](const at::Tensor& values, int twin) { values[1234].fill_(twin); },
        [](const at::Tensor& values, int twin) {
            std::fill_n(values.data_ptr<float>(), 5000, twin);
        },
        [](const at::Tensor& values, int twin) {
            values.storage().unsafeGetStorageImpl()->set_resizable(false);  // As `numpy()` does.
            values.data_ptr<float>()[1234] = static_cast<float>(twin);
        }};
    for (const auto& write : writes) {
        const Report report = compare_twins([&](int twin) {
            const at::Tensor values = at::ones({5000});
            write(values, twin);
            probe::layer("out", [&] { return values.exp(); });
        });
        EXPECT_EQ(report.origins.at(0).cause, Cause::data);
    }
}

TEST_F(Recording, MemoryIsUninitializedUntilAllOfItIsFilled) {
    for (const int rows_filled : {0, 2, 3}) {
        const Report report = compare_twins([&](int twin) {
            // Stands in for the allocator's leftovers, beyond the start that the probe samples.
            at::Tensor memory;
            probe::section("allocation", [&] { memory = at::empty({3, 100}); });
            memory.data_ptr<float>()[299] = static_cast<float>(twin);
            for (int row = 0; row < rows_filled; ++row) {
                memory[row].fill_(1);
            }
            probe::layer("out", [&] { return memory.clone(); });
        });
        ASSERT_EQ(report.origins.size(), rows_filled == 3 ? 0 : 1);
        for (const Finding& origin : report.origins) {
            EXPECT_EQ(origin.cause, Cause::uninitialized_memory);
            EXPECT_EQ(origin.module, "allocation");
        }
    }
}

TEST_F(Recording, AnotherThreadsTimingIsNoDifference) {
    const Report report = compare_twins([](int twin) {
        for (int step = 0; step < 3; ++step) {
            std::jthread([&] { at::ones({2}).mul(step + twin); }).join();
            probe::layer("out", [&] { return at::ones({2}).mul(3); });
            probe::end_step();
        }
    });
    EXPECT_EQ(report.verdict, Verdict::identical);
    EXPECT_THAT(report.recordings()->harmless, ElementsAre());
}

TEST_F(Recording, GoesOnAfterAnOpThrows) {
    const at::Tensor row = at::ones({1, 2});
    const auto steps = record([&] {
        EXPECT_THROW(row.mm(row), c10::Error);
        row.neg();
    });
    EXPECT_THAT(op_names(steps.at(0)), ElementsAre("aten::neg"));
}

TEST_F(Recording, ADifferenceIsFollowedThroughViewsAndPartialWrites) {
    const Report report = compare_twins([](int twin) {
        const at::Tensor matrix = at::zeros({3, 3});
        matrix[1].fill_(twin);
        probe::layer("out", [&] { return matrix.t().exp(); });
    });
    ASSERT_EQ(report.origins.size(), 1);
    EXPECT_EQ(report.origins[0].op, "aten::fill_");
}

TEST_F(Recording, AnotherSeedIsRandomState) {
    const Report report = compare_twins([](int twin) {
        at::manual_seed(twin);
        train(2);
    });
    ASSERT_EQ(report.origins.size(), 1);
    EXPECT_EQ(report.origins[0].cause, Cause::random_state);
    EXPECT_EQ(report.origins[0].phase, Phase::setup);
}

TEST_F(Recording, CountsTheCellsThatSeveralValuesAreAimedAt) {
    const at::Tensor rows =
        at::tensor({0L, 1L, 1L, 1L, 3L, -1L});  // Row 1 thrice, and row 3 twice.
    const at::Tensor target = at::zeros({4, 5});
    const at::Tensor values = at::randn({6, 5});
    const auto ops = record([&] {
                         target.index_put_({rows}, values);
                         target.index_put_({rows}, values, /*accumulate=*/true);
                     })
                         .at(0)
                         .ops;
    EXPECT_EQ(ops.at(0).contested_cells, 2 * 5);
    EXPECT_EQ(ops.at(1).contested_cells, 0);
}

TEST_F(Recording, SaysWhenPyTorchHasNoDeterministicKernelAndRestoresItsSettings) {
    settings.kernels = KernelPlan::parse("deterministic");
    const at::Tensor places = at::tensor({0L, 1L});
    const auto program = [&](int /*twin*/) {
        for (const bool accumulate : {true, false}) {
            EXPECT_EQ(at::zeros({2}).put_(places, at::ones({2}), accumulate).sum().item<float>(),
                      2);
            EXPECT_FALSE(at::globalContext().deterministicAlgorithms());
        }
    };
    std::vector<Delegation> delegations;
    for (const auto steps = record([&] { program(0); }); const OpRecord& op : steps.at(0).ops) {
        if (op.name.text() == "aten::put_") {
            delegations.push_back(op.kernel.delegation);
        }
    }
    EXPECT_THAT(delegations,
                ElementsAre(Delegation::pytorch_deterministic, Delegation::pytorch_has_none));
    EXPECT_THAT(
        compare_twins(program).caveats,
        ElementsAre(Caveat{.limit = Limit::no_deterministic_kernel, .subject = "aten::put_"}));
}

TEST_F(Recording, AnOpMadeDeterministicHasNoShuffledParts) {
    const at::Tensor table = at::randn({4, 3}).requires_grad_();
    const auto program = [&] {
        std::get<0>(at::embedding_bag(table, at::zeros({40}, at::kLong), at::arange(40), false,
                                      /*mode=max*/ 2))
            .sum()
            .backward();
    };
    settings.kernels = KernelPlan::parse("shuffled");
    EXPECT_TRUE(is_emulated(record(program).at(0)));
    settings.kernels = KernelPlan::parse("shuffled,_embedding_bag_backward=deterministic");
    EXPECT_FALSE(is_emulated(record(program).at(0)));
}

TEST_F(Recording, AComplexScatterGetsPyTorchsDeterministicSetting) {
    settings.kernels = KernelPlan::parse("deterministic");
    const at::Tensor values = at::ones({2}, at::kComplexFloat);
    const at::Tensor index = at::zeros({2}, at::kLong);
    EXPECT_EQ(record([&] { values.index_add(0, index, values); }).at(0).ops.at(0).kernel.delegation,
              Delegation::pytorch_deterministic);
}

TEST_F(Recording, LabelsAnEmulationOnlyWhereCudaRaces) {
    settings.kernels = KernelPlan::parse("shuffled");
    const auto is_labelled = [&](const std::function<void()>& call) {
        return is_emulated(record(call).at(0));
    };
    const at::Tensor matrix = at::randn({17, 17});
    const at::Tensor zeros = at::zeros({17}, at::kLong);
    const at::Tensor few = zeros.slice(0, 0, 16);
    EXPECT_TRUE(is_labelled([&] { matrix.index_put({zeros}, matrix); }));
    EXPECT_FALSE(is_labelled([&] { matrix.index_put({zeros}, matrix, true); }));
    EXPECT_TRUE(is_labelled([&] { matrix.index_add(1, zeros, matrix); }));
    EXPECT_FALSE(is_labelled([&] { matrix.index_add(1, few, matrix.slice(1, 0, 16)); }));
    EXPECT_TRUE(is_labelled([&] { matrix.index_add(0, few, matrix.slice(0, 0, 16)); }));
    EXPECT_FALSE(is_labelled([&] { zeros.index_add(0, zeros, zeros); }))
        << "integer sums are exact";
}

TEST(RunSettings, TheHostsThreadsPickNoKernelOnAGpu) {
    EXPECT_THAT(
        probe::numerics_variables({{"CUBLAS_X", "1"}, {"OMP_NUM_THREADS", "2"}}, c10::kCUDA),
        ElementsAre(Setting{"CUBLAS_X", "1", true}, Setting{"OMP_NUM_THREADS", "2"}));
}

TEST(RunSettings, KeepNumericsVariablesAndNoSecrets) {
    EXPECT_THAT(probe::numerics_variables({{"AWS_SECRET_ACCESS_KEY", "x"},
                                           {"HF_TOKEN", "x"},
                                           {"OMP_NUM_THREADS", "2"},
                                           {"PYTHONHASHSEED", "1"}},
                                          c10::kCPU),
                ElementsAre(Setting{"OMP_NUM_THREADS", "2", true}, Setting{"PYTHONHASHSEED", "1"}));
}

}  // namespace
}  // namespace twinrun::test
