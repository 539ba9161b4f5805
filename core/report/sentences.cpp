#include "core/report/sentences.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/logs/series_name.h"
#include "core/plan/run_setup.h"
#include "core/report/checkpoint_sentences.h"
#include "core/report/closer_look_sentences.h"
#include "core/report/plots.h"
#include "core/report/rounding_sentences.h"

namespace twinrun {
namespace {

std::string loss_story(const Results& results, const Report& report) {
    if (!report.first_loss_difference || !report.largest_loss_difference) {
        const std::int64_t steps = std::ranges::count_if(
            results.growth,
            [](const GrowthPoint& point) { return point.loss.measure != Measure::none; });
        return steps == 0 ? "The losses were not compared: they could not be paired one to one."
                          : fmt::format("The loss does not show it in {}.", counted(steps, "step"));
    }
    const LossDifference& first = *report.first_loss_difference;
    const LossDifference& largest = *report.largest_loss_difference;
    std::string story = fmt::format("The loss shows it at step {}", first.step);
    // Beyond a few thousand, ULPs say less than the plain gap.
    if (first.ulps && *first.ulps < 10'000) {
        story += fmt::format(" ({} ULP)", *first.ulps);
    } else if (std::isfinite(first.absolute)) {
        story += fmt::format(" ({} apart)", short_number(first.absolute));
    }
    if (!std::isfinite(largest.absolute)) {
        story += fmt::format(", and one run's loss is not finite at step {}", largest.step);
    } else if (largest.step != first.step) {
        story += fmt::format(" and is {} apart by step {}", short_number(largest.absolute),
                             largest.step);
    }
    return story + ".";
}

std::string layer_story(const RecordingReport& report) {
    const auto first =
        std::ranges::find_if(report.layers, &Distance::differs, &LayerDistance::distance);
    if (first == report.layers.end()) {
        return "No layer's output shows it.";
    }
    return fmt::format("Equal for {}, and different from {} on.",
                       counted(first - report.layers.begin(), "layer"), first->key.name.text());
}

std::string first_failure(const Results& results) {
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        if (results.runs[run].end.ending == Ending::failed) {
            return fmt::format("run {} failed after {}", run_label(run),
                               counted(results.runs[run].steps, "step"));
        }
    }
    if (results.report && results.report->find(Limit::inherited_file) != nullptr &&
        (results.report->step_offset != 0 || results.report->steps_compared == 0)) {
        return fmt::format("run B resumed from {}, which run A had just written",
                           results.report->find(Limit::inherited_file)->subject);
    }
    if (results.report && results.report->find(Limit::resumed_from_twin) != nullptr) {
        return "one run resumed where the other had got to, from a file that twinrun did not see";
    }
    if (results.kind() == RunKind::log) {
        return results.report && results.report->find(Limit::no_common_loss) != nullptr
                   ? "the runs have no loss in common"
                   : "the losses could not be compared at every step";
    }
    if (results.kind() == RunKind::checkpoint) {
        return "no tensor was found in the objects that the checkpoints hold";
    }
    if (results.report && results.report->find(Limit::no_loss_at_level) != nullptr) {
        return "there is no loss to compare, and no layer was recorded";
    }
    return results.recordings() != nullptr && results.recordings()->tensors_compared > 0
               ? "some weights or losses could not be read"
               : "nothing that the runs computed could be compared";
}

/// Runs that have both blown up look equal from then on.
std::string blow_up(const Results& results) {
    StepIndex step = results.steps();
    const auto is_lost = [&](std::size_t run) {
        return !std::isfinite(results.loss_at(run, step - 1).value_or(0));
    };
    while (is_lost(0) && is_lost(1)) {
        --step;
    }
    return step == results.steps()
               ? ""
               : fmt::format(" From step {} on, the loss is not finite in either run.", step);
}

/// Names the series that was taken for the loss, unless its name leaves no doubt or it has none.
std::string stand_in_for_loss(const LogReport& logs) {
    const SeriesComparison loss = logs.series.empty() ? SeriesComparison() : logs.series.front();
    const bool is_evident = loss.name_a.empty() || loss.name_a.starts_with("column ") ||
                            names_loss(words_of(loss.name_a)) || names_loss(words_of(loss.name_b));
    return is_evident ? "" : ", with " + loss.name_a + " taken as the loss";
}

std::string log_headline(const Report& report) {
    const LogReport& logs = *report.logs();
    const std::string stand_in = stand_in_for_loss(logs);
    if (report.origins.empty()) {
        return fmt::format("Equal {} for {}{}.", how_closely(report),
                           counted(report.steps_compared, "logged step"), stand_in);
    }
    const StepIndex step = report.origins.front().step;
    const std::string evidence = diagnose(report.origins.front()).evidence;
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

std::string detail_of_verdict(const Results& results) {
    if (results.fix) {
        return fix_detail(results, *results.fix);
    }
    if (const RoundingReport* const rounding = results.up_to_rounding()) {
        return rounding_detail(*rounding);
    }
    if (!results.report) {
        const RunEnd& end = results.runs.front().end;
        if (end.ending == Ending::failed) {
            return end.message;
        }
        return end.ending == Ending::completed ? "It ran to its end."
                                               : "It was stopped. " + end.message;
    }
    const Report& report = *results.report;
    const RecordingReport* const recordings = report.recordings();
    if (recordings == nullptr) {
        if (report.logs() == nullptr) {
            return checkpoint_detail(*report.checkpoints());
        }
        const auto& beside = report.logs()->checkpoints;
        return log_detail(results, report) + (beside ? " " + checkpoints_beside_logs(*beside) : "");
    }
    if (report.verdict == Verdict::diverged) {
        std::string failure =
            results.any_run_ended(Ending::failed) ? first_failure(results) + ". " : "";
        if (!failure.empty()) {
            failure.front() = 'R';
        }
        return failure +
               (has_plot(results, Plot::loss) ? loss_story(results, report)
                                              : layer_story(*recordings)) +
               blow_up(results);
    }
    if (recordings->level < Level::ops) {
        return fmt::format("The runs were compared at level {}.{}", name_of(recordings->level),
                           blow_up(results));
    }
    return fmt::format("No difference in {} and {}.{}", counted(recordings->ops_compared, "op"),
                       counted(recordings->tensors_compared, "layer tensor"), blow_up(results));
}

std::string next_step_after_all_clear(const Results& results) {
    const RunSetup a(results.runs.front().info);
    const bool is_plain_script = a.kernels == KernelPlan{KernelMode::stock} && a.experiment.empty();
    const bool would_race = results.would_race();
    const std::string on_a_gpu =
        would_race ? " On a GPU, the ops under \"Would race on a GPU\" may still race." : "";
    if (!a.trial.empty() || (results.fix && !results.fix->attempts.empty())) {
        return "Run it with that change, and it repeats." + on_a_gpu;
    }
    if (results.recordings()->level < Level::ops) {
        return "The training repeats. To check every op, and list those that would race on a GPU, "
               "use --level ops.";
    }
    for (const RunOverview& run : results.runs) {
        if (run.emulated ||
            RunSetup(run.info).kernels.value_or(KernelPlan()).uses(KernelMode::atomic)) {
            return "A race can hide in one pair of runs; run them again to be surer." + on_a_gpu;
        }
    }
    if (is_plain_script) {
        return a.device == "cpu" ? "This pair of runs repeats. If yours differ only on "
                                   "a GPU, --kernels shuffled emulates its races here."
                                 : "This pair of runs repeats. A race can hide in one "
                                   "pair; run them again to be surer.";
    }
    return would_race ? "This set-up repeats on a CPU." + on_a_gpu
                      : "Nothing to fix: this set-up repeats.";
}

/// Whether the runs are set up in two ways, from which equal bits are not to be expected.
bool are_two_versions(const Results& results, const Report& report) {
    return report.recordings() != nullptr && report.step_offset == 0 &&
           RunSetup(results.runs.front().info).experiment.empty() &&
           (results.runs.front().info.command != results.runs.back().info.command ||
            std::ranges::any_of(report.environment_differences,
                                &SettingDifference::picks_kernels) ||
            report.origins.front().cause == Cause::environment);
}

}  // namespace

std::string short_number(double value, int digits) {
    if (value >= 1e-3 && value < 1e3) {
        return fmt::format("{:.{}g}", value, value < 100 ? digits : 3);
    }
    std::string text = fmt::format("{:.2g}", value);
    for (const auto& [long_form, kept] : {std::pair{"e-0", 2}, {"e+0", 1}, {"e+", 1}}) {
        if (const std::size_t at = text.find(long_form); at != std::string::npos) {
            text.erase(at + kept, std::string_view(long_form).size() - kept);
        }
    }
    return text;
}

std::string short_count(double count) {
    return count < 1e5 ? fmt::format("{:.0f}", count) : short_number(count);
}

Tone tone_of(const Results& results) {
    if (results.any_run_ended(Ending::failed)) {
        return Tone::alarm;
    }
    if (!results.report || results.report->verdict == Verdict::inconclusive) {
        return Tone::neutral;
    }
    if (const RoundingReport* const rounding = results.up_to_rounding();
        rounding != nullptr && !rounding->first_beyond) {
        return rounding->within ? Tone::all_clear : Tone::neutral;
    }
    return results.report->verdict == Verdict::diverged ? Tone::alarm : Tone::all_clear;
}

std::string headline(const Results& results) {
    if (results.fix) {
        return fix_headline(results, *results.fix);
    }
    const std::string trial = RunSetup(results.runs.front().info).trial;
    return (trial.empty() ? "" : "A trial with " + trial + ". ") + verdict_headline(results);
}

std::string verdict_headline(const Results& results) {
    if (!results.report && results.any_run_ended(Ending::failed)) {
        return fmt::format("Run A failed after {}.", counted(results.steps(), "step"));
    }
    if (!results.report) {
        return fmt::format("One run of {}, recorded alone.", counted(results.steps(), "step"));
    }
    if (const RoundingReport* const rounding = results.up_to_rounding()) {
        return rounding_headline(*rounding);
    }
    const Report& report = *results.report;
    if (report.verdict != Verdict::inconclusive && report.recordings() == nullptr) {
        return report.logs() != nullptr ? log_headline(report)
                                        : checkpoint_headline(report, *report.checkpoints());
    }
    if (report.verdict == Verdict::identical) {
        return fmt::format(
            "Identical in every bit{}{} for {}{}.",
            what_the_level_covers(report.recordings()->level),
            report.find(Limit::unread_tensors) != nullptr ? " that could be read," : "",
            counted(report.steps_compared, "step"),
            report.interrupted ? ", until the recording was stopped" : "");
    }
    if (report.verdict == Verdict::inconclusive) {
        return fmt::format("No verdict: {}.", first_failure(results));
    }
    if (report.origins.empty()) {
        return "Diverged, from an origin that was not observed.";
    }
    const Origin& first = report.origins.front();
    const Caveat* const file = report.find(Limit::inherited_file);
    return fmt::format("Diverged at step {}, {}: {}.{}", first.step, place_of(first),
                       diagnose(first).evidence,
                       file != nullptr ? " " + describe(*file, report) : "");
}

std::string detail(const Results& results) {
    const bool is_simulated = std::ranges::any_of(
        results.runs, [](const RunOverview& run) { return RunSetup(run.info).gpu_is_simulated; });
    return (is_simulated ? "The GPU was simulated. " : "") + detail_of_verdict(results);
}

std::string next_step(const Results& results) {
    if (!results.report) {
        return results.any_run_ended(Ending::failed)
                   ? "Its steps so far are kept. Mend the error, and run it again."
                   : "Compare it with another recording: twinrun compare A.h5 B.h5";
    }
    if (std::string text = results.fix ? fix_next_step(results, *results.fix) : ""; !text.empty()) {
        return text;
    }
    if (const RoundingReport* const rounding = results.up_to_rounding()) {
        return rounding_next_step(*rounding);
    }
    const Report& report = *results.report;
    if (report.find(Limit::resumed_from_twin) != nullptr ||
        (report.find(Limit::inherited_file) != nullptr && report.verdict != Verdict::identical)) {
        return (report.origins.empty() ? "" : diagnose(report.origins.front()).advice + " ") +
               "Leave out --in-place, or give each run an empty output folder, as in: sh -c "
               "'python train.py --out $(mktemp -d)'";
    }
    if (!report.origins.empty() && report.origins.front().level < Level::ops) {
        const Origin& origin = report.origins.front();
        return (origin.cause == Cause::unknown ? "" : diagnose(origin).advice + " ") +
               how_to_zoom_in(results, origin);
    }
    if (report.find(Limit::no_loss_at_level) != nullptr && !report.interrupted) {
        return "Run the twins again with --level layers.";
    }
    if (!report.origins.empty()) {
        return diagnose(report.origins.front()).advice +
               (are_two_versions(results, report)
                    ? " If the two are only meant to agree up to rounding, add --allow rounding."
                    : "");
    }
    if (results.kind() != RunKind::recording) {
        return "To compare every op of two runs: twinrun run -o s.h5 -- python train.py";
    }
    if (report.verdict != Verdict::identical || report.interrupted) {
        return "Run the twins again, to their end.";
    }
    return next_step_after_all_clear(results);
}

std::string describe(const Distance& distance, const char* estimate_mark) {
    if (!distance.differs()) {
        return distance.measure == Measure::equal ? "equal" : "not read";
    }
    return (distance.measure == Measure::estimated ? estimate_mark : "") +
           short_number(distance.relative);
}

std::string describe(Role role) {
    std::string name = name_of(role);
    std::ranges::replace(name, '_', ' ');
    return name;
}

std::string describe(const SettingDifference& setting) {
    return fmt::format("{}: {} in A, {} in B", setting.name, setting.a.value_or("unset"),
                       setting.b.value_or("unset"));
}

}  // namespace twinrun
