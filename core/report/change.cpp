#include "core/report/change.h"

#include <fmt/format.h>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

std::optional<Change> change_at(const Results& results, const auto* finding, int lines_around) {
    if (finding == nullptr) {
        return std::nullopt;
    }
    return Change{finding->change_at, results.stored_lines(finding->change_at, lines_around),
                  collect(finding->values, [](const auto& value) { return describe(value); })};
}

/// Leaves out the guesses that `fix` would also try, such as one thread.
Fix suggested_fix(const Results& results, const Origin& origin) {
    Fix fix;
    const std::vector<Remedies> options = remedies_for(origin, results.runs);
    for (const Remedy& remedy : options.empty() ? Remedies() : options.front()) {
        if (remedy.variables.empty() ||
            (origin.cause == Cause::environment && !origin.evidence.settings.empty())) {
            fix.attempts.push_back({origin, remedy});
        }
    }
    KernelPlan kernels =
        RunSetup(results.runs.front().info).kernels.value_or(KernelPlan()).without_races();
    for (const std::string& op : fix.ops()) {
        kernels.by_op[op] = KernelMode::deterministic;
    }
    fix.kernels_for_training = kernels.text();
    return fix;
}

std::string code_of(const Edit& edit) {
    switch (edit.kind) {
        case EditKind::seed:
            return seeded_call(edit.call, "");
        case EditKind::sort:
            return "sorted(" + edit.call + "(...))";
        default:
            return describe(Remedy{.edit = edit});
    }
}

std::string command_with(const Fix& fix, const RunInfo& run) {
    auto words = collect(fix.variables(), [](const auto& variable) {
        return variable.first + "=" + variable.second;
    });
    if (!RunSetup(run).experiment.empty()) {
        return quote_command(fix.ops().empty()
                                 ? words
                                 : std::vector<std::string>{"--kernels", fix.kernels_for_training});
    }
    if (!fix.kernels_for_training.empty()) {
        words.insert(words.end(), {"twinrun", "exec", "--kernels", fix.kernels_for_training, "--"});
    }
    words.insert(words.end(), run.command.begin(), run.command.end());
    return quote_command(words);
}

}  // namespace

std::optional<Change> change_of(const Results& results, int lines_around) {
    return results.up_to_rounding() != nullptr
               ? change_at(results, results.first_beyond(), lines_around)
               : change_at(results, results.first_difference(), lines_around);
}

std::vector<std::string> numbered_lines(const Excerpt& excerpt) {
    auto number = excerpt.first - 1;
    return collect(excerpt.lines, [&](const std::string& text) {
        ++number;
        return fmt::format("{} {:>4}  {}", number == excerpt.marked ? '>' : ' ', number, text);
    });
}

std::string fix_to_paste(const Results& results) {
    const Origin* const first = results.first_difference();
    Fix fix;
    if (results.fix && results.fix->is_fixed) {
        fix = *results.fix;
    } else if (first != nullptr && !results.fix && !results.rounding &&
               results.kind() == RunKind::recording) {
        fix = suggested_fix(results, *first);
    }
    std::vector<std::string> lines = collect(fix.edits(), code_of);
    if (!fix.ops().empty() || !fix.variables().empty()) {
        lines.push_back(command_with(fix, results.runs.front().info));
    }
    if (const auto change = change_of(results, 0);
        lines.empty() && change && !change->place.empty()) {
        // As a comment, since it may be pasted into a program or a shell.
        lines = {"# " + join(split(change->place + ": " + next_step(results), '\n'), "\n# ")};
    }
    return printable(join(lines, "\n"));
}

}  // namespace twinrun
