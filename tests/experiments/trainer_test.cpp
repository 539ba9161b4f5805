#include "core/experiments/trainer.h"

#include <numeric>

#include "core/plan/catalog.h"
#include "core/probe/read/snapshot.h"
#include "core/trace/journal_reader.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

struct Trained {
    std::vector<double> losses;
    std::vector<Tensor> state;

    bool operator==(const Trained&) const = default;
};

Trained train_on_cpu(TrainingPlan plan, const ProbeSettings& settings) {
    plan.device = DeviceChoice::cpu;
    Trained trained;
    for (const probe::StateTensor& state :
         train(plan, settings, [&](StepIndex, double loss) { trained.losses.push_back(loss); })) {
        trained.state.push_back(*probe::to_stored(probe::snapshot(state.tensor)));
    }
    return trained;
}

TEST(Trainer, RecordingChangesNoBitOfTheTraining) {
    const ScratchFolder folder;
    const TrainingPlan plan{.experiment = "interpolate", .steps = 12};
    // Unrecorded with stock kernels, the probe taps no op at all.
    for (const char* kernels : {"stock", "deterministic", "shuffled"}) {
        ProbeSettings settings{.kernels = KernelPlan::parse(kernels), .schedule_seed = 5};
        const Trained plain = train_on_cpu(plan, settings);
        settings.journal = folder / "run";
        EXPECT_TRUE(train_on_cpu(plan, settings) == plain) << kernels;
        EXPECT_TRUE(JournalReader(settings.journal).next());
        EXPECT_GT(plain.state.size(), 100);
    }
}

TEST(Trainer, RecordingChangesNoBitOfAnyExperiment) {
    const ScratchFolder folder;
    for (const ExperimentInfo& experiment : experiments()) {
        const TrainingPlan plan{.experiment = experiment.name, .steps = 3};
        EXPECT_TRUE(train_on_cpu(plan, {.journal = folder / "run"}) == train_on_cpu(plan, {}))
            << experiment.name;
    }
}

TEST(Trainer, InterpolateLearnsMoreThanHowCommonEachClassIs) {
    const auto mean_of_last_losses = [](const char* rate) {
        const auto losses = train_on_cpu({.experiment = "interpolate", .options = {{"lr", rate}}},
                                         {.kernels = KernelPlan::parse("deterministic")})
                                .losses;
        return std::accumulate(losses.end() - 10, losses.end(), 0.0) / 10;
    };
    // Guessing by class frequency scores about 1.1 in cross-entropy and 0.75 in dice.
    EXPECT_GT(mean_of_last_losses("0"), 1.8);
    EXPECT_LT(mean_of_last_losses("0.01"), 0.9);
}

}  // namespace
}  // namespace twinrun::test
