// The words for what a verdict does not cover.

#include <map>

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

std::string ordinal(std::int64_t number) {
    constexpr std::array endings{"th", "st", "nd", "rd"};
    const bool is_plain = number < 0 || number % 10 > 3 || number % 100 / 10 == 1;
    return std::to_string(number) + endings.at(is_plain ? 0 : number % 10);
}

std::string describe_caveat(const Caveat& caveat, const Report& report) {
    using enum Limit;
    static const std::map<Limit, const char*> sentences{
        {stored_note, "{subject}"},
        {note_on_run, "{run}: {subject}"},
        {note_on_both_runs, "Both runs: {subject}"},
        {missing_ranks, "{run} holds {count} of its {total} ranks."},
        {run_stopped, "{run} was stopped after {count} step{s}."},
        {run_failed, "{run} failed after {count} step{s}. {subject}"},
        {before_resuming,
         "{run}'s first {count} step{s} came before the point at which the other run resumed."},
        {extra_steps, "{run} has {count} more step{s} than the other run."},
        {ended_sooner, "{run} ended by itself, and the other went on for {count} step{s}."},
        {unmeasured_steps,
         "In {count} brief step{s}, tensors differ by an amount that was not "
         "measured."},
        {unpaired_tail,
         "The ops after the last step were not compared, since only one run got to them."},
        {unpaired_layers, "Layers that only one run calls in a step were not compared."},
        {side_threads,
         "Ops on other threads than the training's were compared only where both runs gave them "
         "the same inputs in one step."},
        {no_deterministic_kernel,
         "PyTorch has no deterministic kernel for {op}, which ran unchanged."},
        {not_portable,
         "The runs are not portable: {subject} has no portable kernel, and ran as PyTorch's own."},
        {unread_tensors, "The values of {subject} tensors were not read."},
        {inherited_file, "Run B loaded {subject}, which run A had just written."},
        {resumed_from_twin,
         "One run resumed where the other had stopped, so they did not start alike."},
        {lone_number,
         "A value from outside differs at {subject}. It met no other tensor and was only read out "
         "as one number, so it was taken for a measurement, such as a time."},
        {unfinished_differences,
         "The runs were not seen to their end, and may yet have used the differences that are "
         "listed as harmless."},
        {only_state,
         "In {count} step{s}, only the losses, batches and weights were compared: no op, layer or "
         "gradient, and so nothing that an evaluation computes."},
        {only_layers,
         "In {count} step{s}, layers were compared, and not the ops in and between them."},
        {no_loss_at_level,
         "Without a loss, level state shows nothing that a forward computes: use --level layers."},
        {little_compared,
         "No layer's output was compared, and PyTorch also ran in other processes or threads."},
        {did_not_resume, "Run B had run A's first checkpoint, and did not go on from it."},
        {no_named_loss,
         "No series is named like a loss. If {subject} is the loss, name it with --series."},
        {renamed_tensors,
         "Names differ, so {count} tensor{s} paired up by order and shape, such as {subject} with "
         "{twin}."},
        {unread_object, "{subject} was not compared ({twin})."},
        {unread_checkpoints,
         "The checkpoints in {subject} were not compared. They are compared only if both folders "
         "have some, and --series is not given."},
        {only_logged_numbers, "A log shows no ops, gradients or weights, only the numbers logged."},
        {counted_steps,
         "Steps were counted: in run A, this is the {nth} logged value of {subject}."},
        {renumbered_steps,
         "{run} was given the other run's step numbers, as their first losses agree."},
        {shifted_steps,
         "Run A's step numbers were taken to be one {direction} than run B's, as the first losses "
         "then agree."},
        {no_common_loss, "The runs have no loss in common: name one with --series."},
        {no_common_step, "The runs have the loss at no common step."},
        {rounded_loss, "The loss was compared {how_closely}, which hides smaller differences."},
        {sparse_loss,
         "Both runs have the loss at only {count} of the steps from {step} to {last}."},
        {undecided_loss,
         "The recording has no loss, or NaN, at {count} step{s} where the log has a number."},
        {unpaired_loss, "{run} has the loss at {count} step{s} that the other run lacks."},
        {missing_loss,
         "{run} logs step {step} without the loss that the other run has there, which may have "
         "been NaN."},
        {replaced_end,
         "{run} logs its last steps twice, and one of its losses at step {step} differs from the "
         "other run's."},
        {unpaired_series,
         "{count} series {have} no match in the other run: --series A_NAME=B_NAME pairs two "
         "names."}};
    using fmt::arg;
    return fmt::format(
        fmt::runtime(sentences.at(caveat.limit)),
        arg("run", "Run " + name_of(caveat.run.value_or(Side::a))), arg("subject", caveat.subject),
        arg("op", op_title(caveat.subject)), arg("twin", caveat.twin), arg("count", caveat.count),
        arg("total", caveat.total), arg("step", caveat.step), arg("last", caveat.last_step),
        arg("s", caveat.count == 1 ? "" : "s"), arg("have", caveat.count == 1 ? "has" : "have"),
        arg("nth", ordinal(caveat.count)), arg("direction", caveat.count > 0 ? "higher" : "lower"),
        arg("how_closely", how_closely(report)));
}

}  // namespace

std::vector<std::string> not_observed(const Report& report) {
    return collect(report.caveats, [&](const auto& each) { return describe_caveat(each, report); });
}

}  // namespace twinrun
