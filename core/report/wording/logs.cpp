// The answer to whether two logs are equal.

#include <cmath>

#include "core/logs/series_name.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

/// Empty, or sentences that each end in a space.
std::string what_the_logs_suggest(const Finding& finding) {
    const Evidence& seen = finding.evidence;
    if (finding.cause != Cause::unknown) {
        return finding.cause == Cause::data
                   ? "The runs load different samples: seed the sampler, and the DataLoader's "
                     "workers. "
                   : "The learning rates differ: compare the runs' settings and schedules. ";
    }
    switch (seen.history) {
        case LogHistory::starts_late:
            return fmt::format(
                "The first values logged already differ, so the runs part somewhere up to step {}: "
                "log every step to see where. ",
                finding.step);
        case LogHistory::differs_at_once:
            return "The first values already differ: check that the weights, the data and dropout "
                   "are all seeded. ";
        case LogHistory::rounded:
            return "Rounding hides smaller differences, so the runs may have parted earlier: log "
                   "repr(loss.item()) at every step. ";
        case LogHistory::has_gap:
            return fmt::format(
                "The runs part somewhere in steps {} to {}, as far as the logged values show. ",
                seen.last_equal_step + 1, finding.step);
        case LogHistory::only_first_is_equal:
            return fmt::format("{} step {}'s backward or update may be the cause. ",
                               seen.sample_indices_agree
                                   ? "The sample indices are equal and only the first loss is too, "
                                     "so the data order is fine and"
                                   : "Only the first loss is equal, so the runs start alike: "
                                     "unless the next batch differs,",
                               seen.last_equal_step);
        default:
            return seen.sample_indices_agree
                       ? "The sample indices are equal, so the data order is fine. "
                       : "";
    }
}

/// Names the series that was taken for the loss, unless its name leaves no doubt or it has none.
std::string stand_in_for_loss(const LogReport& logs) {
    const SeriesComparison loss = logs.series.empty() ? SeriesComparison() : logs.series.front();
    const bool is_evident = loss.name_a.empty() || loss.name_a.starts_with("column ") ||
                            names_loss(words_of(loss.name_a)) || names_loss(words_of(loss.name_b));
    return is_evident ? "" : ", with " + loss.name_a + " taken as the loss";
}

/// Empty, or a sentence with a space before it.
std::string left_out_but_different(const LogReport& logs) {
    Lines names;
    for (const SeriesComparison& series : logs.series) {
        if (series.left_out && series.first_difference) {
            names.push_back(series.name_a);
        }
    }
    return names.empty()
               ? ""
               : fmt::format(" Left out by name, and different: {}.", first_few(names, 6));
}

std::string why_logs_give_no_verdict(const Results& results, const Report& report) {
    if (results.any_run_ended(Ending::failed)) {
        return "run " + run_label(results.runs[0].end.ending == Ending::failed ? 0 : 1) + " failed";
    }
    if (report.find(Limit::no_named_loss) != nullptr) {
        return "the logs have no loss";
    }
    return report.find(Limit::no_common_loss) != nullptr
               ? "the runs have no loss in common"
               : "the losses could not be compared at every step";
}

std::string log_headline(const Results& results, const Report& report) {
    const LogReport& logs = *report.logs();
    const std::string stand_in = stand_in_for_loss(logs);
    if (report.verdict == Verdict::inconclusive) {
        return "No verdict: " + why_logs_give_no_verdict(results, report) + ".";
    }
    if (report.origins.empty()) {
        return fmt::format("Equal {} for {}{}.{}", how_closely(report),
                           counted(report.steps_compared, "logged step"), stand_in,
                           left_out_but_different(logs));
    }
    const StepIndex step = report.origins.front().step;
    const std::string evidence = diagnose(report.origins.front()).clause;
    if (report.origins.front().is_in_an_output()) {
        return fmt::format("The loss is equal {}, but {}.", how_closely(report), evidence);
    }
    if (report.first_loss_difference) {
        return fmt::format("Diverged at step {}: {}.", step, evidence);
    }
    const std::int64_t equal_steps =
        logs.closeness && !logs.series.empty() ? logs.series.front().steps_compared : 0;
    if (equal_steps == 0) {
        return fmt::format("The runs have no loss in common, but at step {}, {}.", step, evidence);
    }
    return fmt::format("The loss is equal {} for {}{}, but at step {}, {}.", how_closely(report),
                       counted(equal_steps, "logged step"), stand_in, step, evidence);
}

std::string log_detail(const Results& results, const Report& report) {
    for (const RunOverview& run : results.runs) {
        if (report.verdict == Verdict::inconclusive && run.end.ending == Ending::failed) {
            return run.end.message;
        }
    }
    if (report.verdict == Verdict::inconclusive) {
        return report.caveats.empty() ? "" : not_observed(report).front();
    }
    if (report.verdict == Verdict::identical) {
        return (report.logs()->checkpoints ? "No logged number differs."
                                           : "Equal logs do not prove equal weights: a loss can "
                                             "hide a difference for hundreds "
                                             "of steps.") +
               blow_up(results);
    }
    return counted(report.steps_compared, "step") + " compared." +
           (report.first_loss_difference ? " " + loss_story(results, report) : "");
}

Lines describe_series(const LogReport& logs) {
    Lines lines;
    Lines left_out;
    for (const SeriesComparison& series : logs.series) {
        Lines names{series.name_a, series.name_b == series.name_a ? "" : series.name_b};
        std::erase(names, "");
        const std::string name = join(names, " / ");
        if (series.left_out) {
            left_out.push_back(fmt::format("{} ({})", name, name_of(*series.left_out)));
        } else if (series.first_difference && series.largest_difference) {
            const LossDifference& largest = *series.largest_difference;
            lines.push_back(fmt::format(
                "{}: differs from step {}; {} at step {}", name, series.first_difference->step,
                std::isfinite(largest.absolute) ? short_number(largest.absolute) + " apart"
                                                : "not finite in one run",
                largest.step));
        } else {
            lines.push_back(
                fmt::format("{}: equal in {}", name, counted(series.steps_compared, "step")));
        }
    }
    if (!left_out.empty()) {
        lines.insert(lines.begin(),
                     "Left out, unless --series names them: " + join(left_out, ", "));
    }
    return lines;
}

}  // namespace

std::optional<Wording> words_for_log(const Evidence& seen, const Finding& finding) {
    const std::string advice =
        what_the_logs_suggest(finding) + "A log cannot name the op: " + how_to_record;
    switch (seen.symptom) {
        case Symptom::logged_text:
            return Wording{seen.series + " differs", advice};
        case Symptom::logged_values:
            return Wording{
                fmt::format("{} is {} in run A and {} in run B", seen.series, seen.a, seen.b),
                advice};
        case Symptom::logged_gap:
            return Wording{
                seen.gap.ulps && *seen.gap.ulps <= 10'000
                    ? fmt::format("{} differs by {} ULP", seen.series, *seen.gap.ulps)
                    : fmt::format("{} differs by {:.3g}", seen.series, seen.gap.absolute),
                advice};
        default:
            return std::nullopt;
    }
}

Answer answer_on_logs(const Results& results, const Report& report) {
    const auto& beside = report.logs()->checkpoints;
    return {.headline = log_headline(results, report),
            .detail = log_detail(results, report) +
                      (beside ? " " + checkpoints_beside_logs(*beside) : ""),
            .cure = cure_for_files(report),
            .sections = {{"Series", describe_series(*report.logs())}, growth_section(results)}};
}

std::string cure_for_files(const Report& report) {
    return report.origins.empty() ? std::string("To compare every op of two runs, ") + how_to_record
                                  : diagnose(report.origins.front()).advice;
}

std::string how_closely(const Report& report) {
    const auto [compared_to, count, stored] =
        report.logs() != nullptr ? report.logs()->closeness.value_or(Closeness()) : Closeness();
    switch (compared_to) {
        case ComparedTo::decimals:
        case ComparedTo::digits:
            return "to the " +
                   counted(count, compared_to == ComparedTo::digits ? "digit" : "decimal") +
                   " printed";
        case ComparedTo::printed_text:
            return "as printed";
        case ComparedTo::float32_bits:
            return "in every bit of a float32";
        case ComparedTo::all_bits:
            return "in every bit";
        default:
            return stored;
    }
}

}  // namespace twinrun
