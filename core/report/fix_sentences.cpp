#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

std::string variables_of(const Fix& fix) {
    return Remedy{.variables = fix.variables()}.text();
}

/// The change as it is typed on a command line. Empty if nothing was changed.
std::string change_of(const Fix& fix) {
    std::vector<std::string> parts{variables_of(fix),
                                   fix.ops().empty() ? "" : "--kernels " + fix.kernels()};
    std::erase(parts, "");
    return join(parts, " and ");
}

std::string describe_cost(const StepCost& cost) {
    return fmt::format(
        " A step takes {} ms with it and {} ms without ({:+.0f}%; runs of one set-up differed by "
        "{:.0f}%).",
        short_number(cost.fixed_seconds * 1e3), short_number(cost.stock_seconds * 1e3),
        (cost.fixed_seconds / cost.stock_seconds - 1) * 100, cost.noise * 100);
}

}  // namespace

std::string fix_headline(const Results& results, const Fix& fix) {
    if (fix.is_fixed) {
        const char* const nothing_to_fix =
            results.would_race()
                ? "No pair of runs differed on this CPU, but some ops would race on a GPU."
                : "Nothing to fix: no pair of runs differed.";
        return change_of(fix).empty() ? nothing_to_fix : "Fixed with " + change_of(fix) + ".";
    }
    const Origin* const first = results.first_difference();
    if (first == nullptr || fix.was_cut_short) {
        return "Not fixed: the search could not go on.";
    }
    const bool tried_a_kernel = std::ranges::any_of(fix.attempts, [&](const Attempt& attempt) {
        return !attempt.remedy.op.empty() && is_same_origin(attempt.origin, *first);
    });
    return !tried_a_kernel && first->kernel_switch.empty()
               ? "Not fixed: no kernel will help."
               : "Not fixed: the deterministic kernel did not help.";
}

std::string fix_detail(const Results& results, const Fix& fix) {
    if (!fix.is_fixed) {
        return verdict_headline(results) +
               (change_of(fix).empty() ? "" : " It was found behind " + change_of(fix) + ".");
    }
    return fmt::format("{} of runs were identical in every bit for {}.{}",
                       counted(fix.identical_pairs, "pair"), counted(results.steps(), "step"),
                       fix.cost ? describe_cost(*fix.cost) : "");
}

std::string fix_next_step(const Results& results, const Fix& fix) {
    const Origin* const first = results.first_difference();
    if (fix.was_cut_short) {
        return "Run `twinrun fix` again, to its end.";
    }
    if (!fix.is_fixed && first != nullptr) {
        const std::string& line = first->caller.empty() ? first->source : first->caller;
        return (line.empty() ? "" : "Look at " + line + ". ") +
               (first->kernel_switch.empty() ? diagnose(*first).advice : "Use another op there.");
    }
    const std::string command = RunSetup(results.runs.front().info).command;
    if (!fix.is_fixed || change_of(fix).empty() || command.empty()) {
        return "";
    }
    const std::string variables = variables_of(fix);
    const std::string& kernels = fix.kernels_for_training;
    return "Train with: " + variables + (variables.empty() ? "" : " ") +
           (kernels.empty() ? "" : "twinrun exec --kernels " + kernels + " -- ") + command;
}

}  // namespace twinrun
