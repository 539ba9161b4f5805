#include "core/plan/catalog.h"
#include "core/plan/probe_settings.h"
#include "core/plan/switchable_ops.h"
#include "core/plan/training_plan.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

constexpr const char* bilinear = "aten::upsample_bilinear2d_backward";

TEST(KernelPlan, AModeSetsEverySwitchableOpAndNoOther) {
    const auto plan = KernelPlan::parse("shuffled");
    EXPECT_EQ(plan.mode_of(bilinear), KernelMode::shuffled);
    EXPECT_EQ(plan.mode_of("aten::add"), KernelMode::stock);
    EXPECT_EQ(KernelPlan().mode_of(bilinear), KernelMode::stock);
}

TEST(KernelPlan, AnOpOverridesTheModeInEitherOrder) {
    for (const char* text : {"atomic,upsample_bilinear2d_backward=deterministic",
                             "aten::upsample_bilinear2d_backward=deterministic,atomic"}) {
        EXPECT_EQ(KernelPlan::parse(text).mode_of(bilinear), KernelMode::deterministic);
        EXPECT_EQ(KernelPlan::parse(text).text(),
                  "atomic," + std::string(bilinear) + "=deterministic");
    }
}

TEST(KernelPlan, VariantsShareTheirOpsMode) {
    EXPECT_EQ(KernelPlan::parse("index_put_=atomic").mode_of("aten::_index_put_impl_"),
              KernelMode::atomic);
}

TEST(KernelPlan, OpsWithoutAKernelOfOursCanOnlyBeMadeDeterministic) {
    EXPECT_EQ(KernelPlan::parse("deterministic").mode_of("aten::histc"), KernelMode::deterministic);
    EXPECT_EQ(KernelPlan::parse("histc=deterministic").mode_of("aten::histc"),
              KernelMode::deterministic);
    EXPECT_EQ(KernelPlan::parse("shuffled").mode_of("aten::histc"), KernelMode::stock);
    EXPECT_THAT([] { KernelPlan::parse("histc=atomic"); }, fails_with("no atomic kernel"));
}

TEST(KernelPlan, TheBackendsThatReplaceCudnnsAttentionShareItsMode) {
    const auto plan =
        KernelPlan::parse("_scaled_dot_product_cudnn_attention_backward=deterministic");
    EXPECT_EQ(plan.mode_of("aten::_scaled_dot_product_flash_attention_backward"),
              KernelMode::deterministic);
    EXPECT_EQ(plan.mode_of("aten::_scaled_dot_product_flash_attention"), KernelMode::stock);
    EXPECT_EQ(plan.mode_of("aten::convolution"), KernelMode::stock);
}

TEST(KernelPlan, RunBChangesOnlyWhatItNames) {
    const auto a = KernelPlan::parse("atomic,upsample_bilinear2d_backward=stock");
    EXPECT_EQ(a.with({}).text(), a.text());
    EXPECT_EQ(a.with(KernelPlan::parse("shuffled")).text(), "shuffled");
    EXPECT_EQ(a.with(KernelPlan::parse("upsample_bilinear2d_backward=atomic")).text(), "atomic");
}

TEST(KernelPlan, MistakesAreNamed) {
    EXPECT_THAT([] { KernelPlan::parse("fast"); }, fails_with("no kernel mode 'fast'"));
    EXPECT_THAT([] { KernelPlan::parse("relu=atomic"); }, fails_with("kernel for 'relu'"));
    EXPECT_THAT([] { KernelPlan::parse("atomic,stock"); }, fails_with("two modes"));
}

TEST(ProbeSettings, SurviveTheEnvironment) {
    const ProbeSettings sent{
        "/a b/j", KernelPlan::parse("atomic"), ~std::uint64_t{0}, {TensorPolicy::all, 12345}};
    EXPECT_EQ(ProbeSettings::from(sent.to_environment()).to_environment(), sent.to_environment());
}

TEST(TrainingPlan, CheckingFillsInDefaultsAndSpellsNumbersOneWay) {
    TrainingPlan plan{.experiment = "interpolate", .seed = 3};
    plan.set("lr=2e-2");
    const TrainingPlan checked = plan.checked();
    EXPECT_EQ(checked.steps, 67);
    EXPECT_EQ(checked.options.at("lr"), "0.02");
    EXPECT_EQ(TrainingPlan::from_arguments(checked.to_arguments()).to_arguments(),
              checked.to_arguments());
}

TEST(TrainingPlan, BadOptionsAreNamed) {
    for (const auto& [assignment, words] : {std::pair{"lr=nan", "must be a number"},
                                            {"lr=-1", "from 0 to"},
                                            {"blocks=3.5", "whole number"},
                                            {"speed=1", "no option 'speed'"}}) {
        TrainingPlan plan{.experiment = "interpolate"};
        plan.set(assignment);
        EXPECT_THAT([&] { return plan.checked(); }, fails_with(words));
    }
}

TEST(Catalog, EveryExperimentIsValidAsItStands) {
    for (const ExperimentInfo& experiment : experiments()) {
        EXPECT_EQ(TrainingPlan{experiment.name}.checked().steps, experiment.default_steps);
        for (const std::string& op : experiment.switchable_ops) {
            EXPECT_NE(find_switchable_op(op), nullptr) << op;
        }
    }
}

}  // namespace
}  // namespace twinrun::test
