// The answer to whether two recordings are identical in every bit.

#include "core/plan/run_setup.h"
#include "core/report/wording/parts.h"
#include "core/report/wording/tensors.h"
#include "core/view/plots.h"

namespace twinrun {
namespace {

std::string layer_story(const RecordingReport& report) {
    const auto first =
        std::ranges::find_if(report.layers, &Distance::differs, &LayerDistance::distance);
    if (first == report.layers.end()) {
        return "No layer's output shows it.";
    }
    return fmt::format("Equal for {}, and different from {} on.",
                       counted(first - report.layers.begin(), "layer"), first->key.name.text());
}

/// The layers from just before the first that differs.
Section layers_section(const RecordingReport& report) {
    const auto first =
        std::ranges::find_if(report.layers, &Distance::differs, &LayerDistance::distance);
    const std::span shown(first - std::min<std::ptrdiff_t>(first - report.layers.begin(), 3),
                          report.layers.end());
    const auto describe_layer = [](const LayerDistance& layer) {
        return TextTable::Row{describe(layer.distance), describe(layer.key)};
    };
    return {.title = fmt::format("Relative distance of each layer in step {}",
                                 report.layers_step.value_or(0)),
            .table = {{"Distance", "Layer"}, collect(shown, describe_layer)}};
}

Section amplifiers_section(const Amplifiers& amplifiers) {
    Section section{"What amplified it"};
    for (const auto* list : {&amplifiers.blocks, &amplifiers.layers}) {
        for (const Gain& gain : *list) {
            section.lines.push_back(fmt::format("{} {}: {}.", gain.has_parts ? "Block" : "Layer",
                                                gain.module, describe(gain)));
        }
    }
    return section;
}

/// As in "A failed after 3 steps". Empty if no run has failed.
std::string first_failure(const Results& results) {
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        if (results.runs[run].end.ending == Ending::failed) {
            return run_label(run) + " failed after " + counted(results.runs[run].steps, "step");
        }
    }
    return "";
}

std::string why_no_verdict(const Results& results, const Report& report) {
    if (results.any_run_ended(Ending::failed)) {
        return "run " + first_failure(results);
    }
    if (const Caveat* const file = report.find(Limit::inherited_file);
        file != nullptr && (report.step_offset != 0 || report.steps_compared == 0)) {
        return "run B resumed from " + file->subject + ", which run A had just written";
    }
    if (report.find(Limit::resumed_from_twin) != nullptr) {
        return "one run resumed where the other had stopped, from a file that twinrun did not see";
    }
    if (report.find(Limit::did_not_resume) != nullptr) {
        return "run B started over, and did not resume from run A's checkpoint";
    }
    if (const Caveat* const end = report.find(Limit::ended_sooner)) {
        return fmt::format("the runs are equal for {}, but run {} ends {} before the other",
                           counted(report.steps_compared, "step"),
                           name_of(end->run.value_or(Side::a)), counted(end->count, "step"));
    }
    if (report.find(Limit::no_loss_at_level) != nullptr) {
        return "there is no loss to compare, and no layer was recorded";
    }
    if (report.find(Limit::missing_ranks) != nullptr) {
        return "some ranks were not recorded, and the others agree";
    }
    if (report.find(Limit::little_compared) != nullptr) {
        return "most of the work was done in other processes or threads, and was not compared";
    }
    return report.recordings()->tensors_compared > 0
               ? "some weights or losses could not be read"
               : "nothing that the runs computed could be compared";
}

std::string headline_on_bits(const Results& results, const Report& report) {
    if (report.verdict == Verdict::identical) {
        // In the order of Level.
        constexpr std::array covered{" of the losses, batches and weights",
                                     " of the layers, gradients and weights", ""};
        return fmt::format(
            "Identical in every bit{}{} for {}{}{}.",
            covered.at(static_cast<std::size_t>(report.recordings()->level)),
            report.find(Limit::unread_tensors) != nullptr ? " that could be read," : "",
            counted(report.steps_compared, "step"),
            report.interrupted ? ", until the recording was stopped" : "",
            report.find(Limit::not_portable) != nullptr ? ", but not portable" : "");
    }
    if (report.verdict == Verdict::inconclusive) {
        return "No verdict: " + why_no_verdict(results, report) + ".";
    }
    if (report.origins.empty()) {
        return "Diverged, but the recordings do not show where.";
    }
    const Finding& first = report.origins.front();
    if (first.is_in_an_output()) {
        return "The results differ: " + diagnose(first).clause + ".";
    }
    const Caveat* const file = report.find(Limit::inherited_file);
    return fmt::format("Diverged at step {}, {}: {}.{}", first.step, place_of(first),
                       diagnose(first).clause,
                       file != nullptr ? " " + not_observed({.caveats = {*file}}).front() : "");
}

std::string detail_on_bits(const Results& results, const Report& report) {
    const RecordingReport& recordings = *report.recordings();
    const bool is_in_an_output =
        !report.origins.empty() && report.origins.front().is_in_an_output();
    if (report.verdict != Verdict::diverged || is_in_an_output) {
        const std::string compared =
            recordings.level < Level::ops
                ? "The runs were compared at level " + name_of(recordings.level) + "."
                : fmt::format("No difference in {} and {}.", counted(recordings.ops_compared, "op"),
                              counted(recordings.tensors_compared, "layer tensor"));
        if (is_in_an_output) {
            return report.steps_compared == 0
                       ? compared
                       : fmt::format(
                             "What the model computed was identical in every bit for {}. {}",
                             counted(report.steps_compared, "step"), compared);
        }
        const bool is_a_script = RunSetup(results.runs.front().info).experiment.empty();
        return compared + (report.verdict == Verdict::identical && is_a_script
                               ? outputs_compared(report)
                               : "");
    }
    std::string text =
        results.any_run_ended(Ending::failed) ? "Run " + first_failure(results) + ". " : "";
    if (const Finding* const first = results.first_difference();
        first != nullptr && first->cause != Cause::unknown) {
        text += (first->certainty == Certainty::unknown ? "Possible cause: " : "Cause: ") +
                name_of(first->cause) +
                (first->certainty == Certainty::tested ? ", tested. " : ". ");
    }
    return text +
           (has_plot(results, Plot::loss) ? loss_story(results, report) : layer_story(recordings));
}

/// For runs that part in a step without its ops: the command that records those.
std::string how_to_zoom_in(const Results& results, const Finding& origin) {
    const RunInfo& a = results.runs.front().info;
    const RunInfo& b = results.runs.back().info;
    const RunSetup setup(a);
    const auto [first, last] = steps_to_zoom_into(origin);
    std::vector<std::string> words{"twinrun",  "run",
                                   "--level",  name_of(origin.level),
                                   "--detail", fmt::format("{}:{}", first, last),
                                   "--steps",  std::to_string(last + 1),
                                   "-o",       "zoom.h5"};
    if (!setup.experiment.empty() || a.command.empty()) {
        return fmt::format("To find the op and the line, run them again with --detail {}:{}.",
                           first, last);
    }
    if (setup.kernels && setup.kernels != KernelPlan{KernelMode::stock}) {
        words.insert(words.end(), {"--kernels", short_kernels(setup.kernels->text())});
    }
    if (!b.command.empty() && b.command != a.command) {
        words.insert(words.end(), {"--command-b", quote_command(b.command)});
    }
    words.emplace_back("--");
    words.insert(words.end(), a.command.begin(), a.command.end());
    return "To find the op and the line: " + quote_command(words);
}

std::string cure_after_all_clear(const Results& results) {
    const RunSetup a(results.runs.front().info);
    if (const Caveat* const op =
            results.report ? results.report->find(Limit::not_portable) : nullptr) {
        return "To get these bits on every machine, replace " + op->subject +
               ", which has no portable kernel.";
    }
    if (!a.trial.empty()) {
        return "Run it with that change, and it repeats.";
    }
    if (RunSetup(results.runs.back().info).is_to_resume) {
        return fmt::format("Nothing to fix: the resume at step {} is exact.", results.shift_of(1));
    }
    if (results.recordings()->level < Level::ops) {
        return "The training repeats. To check every op, and list those that would race on a GPU, "
               "use --level ops.";
    }
    const bool is_plain_script = a.kernels == KernelPlan{KernelMode::stock} && a.experiment.empty();
    const auto may_race = [](const RunOverview& run) {
        return run.emulated ||
               RunSetup(run.info).kernels.value_or(KernelPlan()).uses(KernelMode::atomic);
    };
    if (std::ranges::any_of(results.runs, may_race) || (is_plain_script && a.device != "cpu")) {
        return "A race can hide in one pair of runs; run them again to be surer.";
    }
    if (is_plain_script) {
        return "This pair of runs repeats. If yours differ only on a GPU, --kernels shuffled "
               "emulates its races here.";
    }
    return results.would_race() ? "This set-up repeats on a CPU."
                                : "Nothing to fix: this set-up repeats.";
}

/// Whether the runs are set up differently, so that equal bits are not to be expected.
bool are_two_versions(const Results& results, const Report& report) {
    return report.step_offset == 0 && RunSetup(results.runs.front().info).experiment.empty() &&
           (results.runs.front().info.command != results.runs.back().info.command ||
            std::ranges::any_of(report.environment_differences,
                                &SettingDifference::picks_kernels) ||
            report.origins.front().cause == Cause::environment);
}

std::string cure_on_bits(const Results& results, const Report& report) {
    const Finding* const first = results.first_difference();
    const std::string advice = first == nullptr ? "" : diagnose(*first).advice + " ";
    if (report.find(Limit::resumed_from_twin) != nullptr ||
        (report.find(Limit::inherited_file) != nullptr && report.verdict != Verdict::identical)) {
        return advice +
               "Leave out --in-place, or give each run an empty output folder, as in: sh -c "
               "'python train.py --out $(mktemp -d)'";
    }
    if (first != nullptr && first->level < Level::ops) {
        return (first->cause == Cause::unknown ? "" : advice) + how_to_zoom_in(results, *first);
    }
    if (report.find(Limit::no_loss_at_level) != nullptr && !report.interrupted) {
        return "Run both again with --level layers.";
    }
    if (first != nullptr) {
        const bool may_be_rounding =
            are_two_versions(results, report) && first->certainty != Certainty::tested;
        return (may_be_rounding
                    ? advice +
                          "If the two are only meant to agree up to rounding, add --allow rounding."
                    : diagnose(*first).advice) +
               how_to_test(results, *first);
    }
    if (report.find(Limit::did_not_resume) != nullptr && !report.interrupted) {
        return "Give the command that resumes, as in --command-b \"python train.py --resume\".";
    }
    if (report.find(Limit::ended_sooner) != nullptr) {
        return fmt::format(
            "{} If the lengths are meant to differ, run or record both with --steps {}.",
            report.step_offset == 0
                ? "Find what ends one loop sooner."
                : "Check the step or epoch from which the resumed loop counts on.",
            report.steps_compared + std::abs(report.step_offset));
    }
    if (report.find(Limit::missing_ranks) != nullptr && !report.interrupted) {
        return "Put the session on a disk that all nodes share, or record on each node and compare "
               "the two folders.";
    }
    if (report.find(Limit::little_compared) != nullptr && !report.interrupted) {
        return "Give twinrun the command of the process that runs the model, and run that on one "
               "thread.";
    }
    return report.verdict != Verdict::identical || report.interrupted
               ? "Run both again, to their end."
               : cure_after_all_clear(results);
}

}  // namespace

std::string in_one_line(const Finding& finding) {
    return fmt::format("step {}, {}{}{}: {} [{}]", finding.step, place_of(finding),
                       finding.source.empty() ? "" : " at ", short_place(finding.source),
                       diagnose(finding).clause, name_of(finding.cause));
}

Answer answer_on_recordings(const Results& results, const Report& report) {
    Answer answer{.headline = headline_on_bits(results, report),
                  .detail = detail_on_bits(results, report) +
                            (results.first_nonfinite() ? "" : blow_up(results)),
                  .cure = cure_on_bits(results, report)};
    if (!report.origins.empty()) {
        answer.code = suggested_code(results, report.origins.front());
        answer.sections = {
            {"Other origins", collect(std::span(report.origins).subspan(1), in_one_line)}};
    }
    answer.sections.push_back(outputs_section(report));
    if (!report.origins.empty() && report.origins.front().is_in_an_output()) {
        return answer;
    }
    // Without a loss to follow, the layers tell the story.
    if (!has_plot(results, Plot::loss)) {
        answer.sections.push_back(layers_section(*report.recordings()));
    }
    answer.sections.insert(
        answer.sections.end(),
        {growth_section(results),
         amplifiers_section(results.amplifiers),
         {"Harmless differences", collect(report.recordings()->harmless, in_one_line)}});
    return answer;
}

}  // namespace twinrun
