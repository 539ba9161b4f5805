#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

std::string variables_of(const Fix& fix) {
    return Remedy{.variables = fix.variables()}.text();
}

/// Empty if nothing was changed.
std::string change_of(const Fix& fix) {
    std::vector<std::string> parts{variables_of(fix),
                                   fix.ops().empty() ? "" : "--kernels " + fix.kernels()};
    for (const Edit& edit : fix.edits()) {
        parts.push_back(describe(Remedy{.edit = edit}));
    }
    std::erase(parts, "");
    return join(parts, " and ");
}

std::string describe_cost(const StepCost& cost) {
    if (std::abs(cost.fixed_seconds / cost.stock_seconds - 1) <= cost.noise) {
        return fmt::format(
            " Its cost is too noisy to give: steps of {} ms differed by {:.0f}% between runs of "
            "one "
            "set-up, which is more than the change made.",
            short_number(cost.stock_seconds * 1e3), cost.noise * 100);
    }
    return fmt::format(
        " A step takes {} ms with it and {} ms without ({:+.0f}%; runs of one set-up differed by "
        "{:.0f}%).",
        short_number(cost.fixed_seconds * 1e3), short_number(cost.stock_seconds * 1e3),
        (cost.fixed_seconds / cost.stock_seconds - 1) * 100, cost.noise * 100);
}

}  // namespace

std::string describe(const Remedy& remedy) {
    if (!remedy.edit) {
        return remedy.text();
    }
    const auto& [kind, subject, call] = *remedy.edit;
    switch (kind) {
        case EditKind::seed_global:
            return seeded_call("", subject);
        case EditKind::seed:
            return "a fixed seed at " + subject;
        case EditKind::sort:
            return "a sorted listing at " + subject;
        default:
            return "torch.use_deterministic_algorithms(True, warn_only=True)";
    }
}

std::string how_to_make(const Edit& edit) {
    switch (edit.kind) {
        case EditKind::seed:
            return fmt::format("At {}, give the generator a fixed seed, as in {}.", edit.subject,
                               seeded_call(edit.call, ""));
        case EditKind::sort:
            return fmt::format("At {}, write sorted(…) around what `{}` lists.", edit.subject,
                               edit.call);
        default:
            return "At the top of the program, add " + describe(Remedy{.edit = edit}) + ".";
    }
}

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
        const std::string& line = first->change_at;
        return (line.empty() ? "" : "Look at " + line + ". ") +
               (first->kernel_switch.empty() ? diagnose(*first).advice : "Use another op there.");
    }
    const std::string command = RunSetup(results.runs.front().info).command;
    if (!fix.is_fixed) {
        return "";
    }
    std::vector<std::string> steps = collect(fix.edits(), how_to_make);
    for (const Attempt& attempt : fix.attempts) {
        const Origin& origin = attempt.origin;
        if (attempt.worked && attempt.remedy.variables.contains("PYTHONHASHSEED") &&
            !origin.leads.empty() && origin.leads.front().reason == Reason::set_order) {
            steps.push_back("To do without PYTHONHASHSEED, sort the set at " + origin.change_at +
                            ".");
        }
    }
    const std::string variables = variables_of(fix);
    const std::string& kernels = fix.kernels_for_training;
    if (!command.empty() && !(variables.empty() && fix.ops().empty())) {
        const bool has_two = results.runs.front().info.command != results.runs.back().info.command;
        steps.push_back((has_two ? "Train on both machines with: " : "Train with: ") + variables +
                        (variables.empty() ? "" : " ") +
                        (kernels.empty() ? "" : "twinrun exec --kernels " + kernels + " -- ") +
                        command);
    }
    return join(steps, "\n");
}

}  // namespace twinrun
