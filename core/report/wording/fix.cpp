// The answer of a search for a fix, and the words for its remedies.

#include <cmath>

#include "core/plan/run_setup.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

std::string describe_cost(const StepCost& cost) {
    if (std::abs(cost.fixed_seconds / cost.stock_seconds - 1) <= cost.noise) {
        return fmt::format(
            " Its cost is too noisy to give: steps of {} ms differed by {:.0f}% between runs of "
            "one set-up, which is more than the change made.",
            short_number(cost.stock_seconds * 1e3), cost.noise * 100);
    }
    return fmt::format(
        " A step takes {} ms with it and {} ms without ({:+.0f}%; runs of one set-up differed by "
        "{:.0f}%).",
        short_number(cost.fixed_seconds * 1e3), short_number(cost.stock_seconds * 1e3),
        (cost.fixed_seconds / cost.stock_seconds - 1) * 100, cost.noise * 100);
}

const char* outcome_of(const Attempt& attempt) {
    if (attempt.broke_the_run) {
        return "the program failed";
    }
    if (attempt.was_unneeded) {
        return "it proved unneeded";
    }
    return attempt.worked ? "the difference went" : "the difference stayed";
}

Section attempts_section(const Fix& fix) {
    const auto row_of = [](const Attempt& attempt) {
        const Finding& origin = attempt.origin;
        return TextTable::Row{describe(attempt.remedy),
                              place_of(origin) + (origin.source.empty() ? "" : " at ") +
                                  short_place(origin.users_line()),
                              outcome_of(attempt)};
    };
    return {.title = "What was tried",
            .table = {{"Change", "For the difference", "Result"}, collect(fix.attempts, row_of)}};
}

std::string code_of_edit(const Edit& edit) {
    switch (edit.kind) {
        case EditKind::seed:
            return seeded_call(edit.call, "");
        case EditKind::sort:
            return edit.call.starts_with("set") ? "sorted(...)" : "sorted(" + edit.call + "(...))";
        case EditKind::constant:
        case EditKind::in_order:
            return "# " + how_to_make(edit);
        default:
            return describe(Remedy{.edit = edit});
    }
}

std::string command_with(const Fix& fix, const RunInfo& run) {
    auto words = collect(fix.variables(), [](const auto& variable) {
        return variable.first + "=" + variable.second;
    });
    if (!RunSetup(run).experiment.empty()) {
        return quote_command(
            fix.kernels().empty()
                ? words
                : std::vector<std::string>{"--kernels", short_kernels(fix.kernels_for_training)});
    }
    if (!fix.kernels_for_training.empty()) {
        words.insert(words.end(), {"twinrun", "exec", "--kernels",
                                   short_kernels(fix.kernels_for_training), "--"});
    }
    words.insert(words.end(), run.command.begin(), run.command.end());
    return quote_command(words);
}

std::string code_for(const Fix& fix, const RunInfo& run) {
    Lines lines = collect(fix.edits(), code_of_edit);
    if (!fix.kernels().empty() || !fix.variables().empty()) {
        lines.push_back(command_with(fix, run));
    }
    return join(lines, "\n");
}

std::string describe_identical_pairs(const Fix& fix, const Results& results) {
    return fmt::format("{} of runs {} identical in every bit for {}.",
                       counted(fix.identical_pairs, "pair"),
                       fix.identical_pairs == 1 ? "was" : "were", counted(results.steps(), "step"));
}

std::string what_is_not_portable(const Results& results) {
    const Caveat* const op = results.report ? results.report->find(Limit::not_portable) : nullptr;
    return op == nullptr ? ""
                         : " They may still differ on other machines, since " + op->subject +
                               " has no portable kernel.";
}

/// Empty if the fix changes nothing, or only an experiment's switches.
std::string how_to_apply(const Fix& fix, const Results& results) {
    Lines steps = collect(fix.edits(), how_to_make);
    for (const Attempt& attempt : fix.attempts) {
        const Finding& origin = attempt.origin;
        if (attempt.worked && attempt.remedy.variables.contains("PYTHONHASHSEED") &&
            !origin.leads.empty() && origin.leads.front().symptom == Symptom::set_order) {
            steps.push_back("To do without PYTHONHASHSEED, sort the set at " + origin.change_at +
                            ".");
        }
    }
    const RunInfo& a = results.runs.front().info;
    if (RunSetup(a).experiment.empty() && !(fix.variables().empty() && fix.kernels().empty())) {
        const bool has_two = a.command != results.runs.back().info.command;
        steps.push_back((has_two ? "Train on both machines with: " : "Train with: ") +
                        command_with(fix, a));
    }
    return join(steps, "\n");
}

}  // namespace

std::string describe(const Remedy& remedy) {
    if (!remedy.edit) {
        return remedy.switches_kernels() ? "--kernels " + short_kernels(remedy.text())
                                         : remedy.text();
    }
    const auto& [kind, subject, call] = *remedy.edit;
    switch (kind) {
        case EditKind::seed_global:
            return seeded_call("", subject);
        case EditKind::seed:
            return "a fixed seed at " + subject;
        case EditKind::sort:
            return (call.starts_with("set") ? "a fixed order of the set at "
                                            : "a sorted listing at ") +
                   subject;
        case EditKind::constant:
            return "fixed values for `" + call + "` at " + subject;
        case EditKind::in_order:
            return "the tasks in order at " + subject;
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
            if (edit.call.starts_with("set")) {
                return fmt::format("At {}, sort the set, or keep its items in a list.",
                                   edit.subject);
            }
            return fmt::format("At {}, write sorted(…) around what `{}` lists.", edit.subject,
                               edit.call);
        case EditKind::constant:
            return fmt::format("At {}, replace `{}` with a value that is the same in every run.",
                               edit.subject, edit.call);
        case EditKind::in_order:
            return fmt::format(
                "At {}, take the tasks and their results in the order of the inputs.",
                edit.subject);
        default:
            return "At the top of the program, add " + describe(Remedy{.edit = edit}) + ".";
    }
}

std::string describe_changes(const Environment& variables, const std::string& kernels,
                             const std::vector<Edit>& edits) {
    Lines parts{Remedy{.variables = variables}.text(),
                kernels.empty() ? "" : "--kernels " + short_kernels(kernels)};
    for (const Edit& edit : edits) {
        parts.push_back(describe(Remedy{.edit = edit}));
    }
    std::erase(parts, "");
    return join(parts, " and ");
}

std::string suggested_code(const Results& results, const Finding& finding) {
    Fix fix;
    const std::vector<Remedies> options = remedies_for(finding, results.runs);
    for (const Remedy& remedy : options.empty() ? Remedies() : options.front()) {
        if (remedy.variables.empty() ||
            (finding.cause == Cause::environment && !finding.evidence.settings.empty())) {
            fix.attempts.push_back({finding, remedy});
        }
    }
    KernelPlan kernels =
        RunSetup(results.runs.front().info).kernels.value_or(KernelPlan()).without_races();
    for (const std::string& op : fix.ops()) {
        kernels.by_op[op] = KernelMode::deterministic;
    }
    fix.kernels_for_training = fix.is_portable() ? fix.kernels() : kernels.text();
    return code_for(fix, results.runs.front().info);
}

void reword_for_fix(Answer& answer, const Results& results, const Fix& fix) {
    const std::string change = describe_changes(fix.variables(), fix.kernels(), fix.edits());
    answer.sections.insert(answer.sections.begin(), attempts_section(fix));
    answer.code = fix.is_fixed ? code_for(fix, results.runs.front().info) : "";
    if (fix.is_fixed) {
        answer.headline =
            results.would_race()
                ? "No pair of runs differed on this CPU, but some ops would race on a GPU."
                : "Nothing to fix: no pair of runs differed.";
        answer.detail = describe_identical_pairs(fix, results);
        if (!change.empty()) {
            const std::string steps = how_to_apply(fix, results);
            answer.headline = "Fixed with " + change + ".";
            answer.cure = steps.empty() ? "Run it with that change, and it repeats." : steps;
        }
        answer.detail += what_is_not_portable(results);
        if (fix.cost || fix.may_cost_time()) {
            answer.detail += fix.cost ? describe_cost(*fix.cost)
                                      : " `twinrun fix --time` measures what the change costs.";
        }
        return;
    }
    answer.detail =
        answer.headline + (change.empty() ? "" : " It showed only with " + change + ".");
    answer.headline = "Not fixed: the search could not go on.";
    const Finding* const first = results.first_difference();
    if (fix.was_cut_short) {
        answer.status = Status::undecided;
        answer.cure = "Run `twinrun fix` again, to its end.";
    } else if (first != nullptr) {
        const bool tried_a_kernel = std::ranges::any_of(fix.attempts, [&](const Attempt& attempt) {
            return !attempt.remedy.op.empty() && is_same_origin(attempt.origin, *first);
        });
        answer.headline = tried_a_kernel || !first->kernel_switch.empty()
                              ? "Not fixed: the deterministic kernel did not help."
                              : "Not fixed: no kernel will help.";
        answer.cure =
            first->kernel_switch.empty() ? diagnose(*first).advice : "Use another op there.";
    }
}

}  // namespace twinrun
