// twinrun-train: one run of a built-in experiment. twinrun starts it with TWINRUN_JOURNAL set;
// started by hand, it prints each step's loss.

#include <c10/util/Exception.h>

#include <iostream>

#include "core/base/text.h"
#include "core/experiments/trainer.h"

int main(int argc, char** argv) try {
    using namespace twinrun;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments == std::vector<std::string>{"--describe"}) {
        std::cout << describe_trainer();
        return 0;
    }
    const auto settings = ProbeSettings::of_this_process();
    const LossListener print = [](StepIndex step, double loss) {
        std::cout << "step " << step << " loss " << format_number(loss) << '\n' << std::flush;
    };
    TrainingPlan plan = TrainingPlan::from_arguments(arguments);
    plan.seed ^= settings.seed_shift;
    train(plan, settings, settings.journal.empty() ? print : nullptr);
    return 0;
} catch (const c10::Error& error) {
    std::cerr << error.what_without_backtrace() << '\n';
    return 2;
} catch (const std::exception& error) {
    std::cerr << twinrun::message_of(error) << '\n';
    return 2;
}
