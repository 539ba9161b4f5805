#include <fmt/core.h>

#include "core/base/text.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

std::string ordinal(std::int64_t number) {
    constexpr std::array endings{"th", "st", "nd", "rd"};
    const bool is_plain = number < 0 || number % 10 > 3 || number % 100 / 10 == 1;
    return std::to_string(number) + endings.at(is_plain ? 0 : number % 10);
}

std::string sentence_for(const Caveat& caveat, const Report& report) {
    using fmt::format;
    const std::string run = "Run " + name_of(caveat.run.value_or(Side::a));
    const std::string steps = counted(caveat.count, "step");
    switch (caveat.limit) {
        case Limit::stored_note:
            break;
        case Limit::note_on_run:
            return run + ": " + caveat.subject;
        case Limit::note_on_both_runs:
            return "Both runs: " + caveat.subject;
        case Limit::missing_ranks:
            return format("{} holds {} of its {}.", run, caveat.count,
                          counted(caveat.total, "rank"));
        case Limit::run_stopped:
            return format("{} was stopped after {}.", run, steps);
        case Limit::run_failed:
            return format("{} failed after {}. {}", run, steps, caveat.subject);
        case Limit::before_resuming:
            return format("{}'s first {} came before the point at which its twin resumed.", run,
                          steps);
        case Limit::extra_steps:
            return format("{} has {} than its twin.", run, counted(caveat.count, "more step"));
        case Limit::unpaired_tail:
            return "The ops after the last step have no twin.";
        case Limit::unpaired_layers:
            return "Layers that only one run calls in a step have no twin.";
        case Limit::side_threads:
            return "Ops on other threads than the training's were compared only where both runs "
                   "gave them the same inputs in one step.";
        case Limit::no_deterministic_kernel:
            return format("PyTorch has no deterministic kernel for {}, which ran unchanged.",
                          caveat.subject);
        case Limit::unread_tensors:
            return format("The values of {} tensors were not read.", caveat.subject);
        case Limit::renamed_tensors:
            return format("Names differ, so {} paired up by order and shape, such as {} with {}.",
                          counted(caveat.count, "tensor"), caveat.subject, caveat.twin);
        case Limit::only_logged_numbers:
            return "A log shows no ops, gradients or weights, only the numbers logged.";
        case Limit::counted_steps:
            return format("Steps were counted: in run A, this is the {} logged value of {}.",
                          ordinal(caveat.count), caveat.subject);
        case Limit::renumbered_steps:
            return run + " was given its twin's step numbers, as their first losses agree.";
        case Limit::shifted_steps:
            return format(
                "Run A's step numbers were taken to be one {} than run B's, as the first losses "
                "then agree.",
                caveat.count > 0 ? "higher" : "lower");
        case Limit::no_common_loss:
            return "The runs have no loss in common: name one with --series.";
        case Limit::no_common_step:
            return "The runs have the loss at no common step.";
        case Limit::rounded_loss:
            return format("The loss was compared {}, which hides smaller differences.",
                          how_closely(report));
        case Limit::sparse_loss:
            return format("Both runs have the loss at only {} of the steps from {} to {}.",
                          caveat.count, caveat.step, caveat.last_step);
        case Limit::undecided_loss:
            return format("The recording has no loss, or NaN, at {} where the log has a number.",
                          steps);
        case Limit::unpaired_loss:
            return format("{} has the loss at {} that its twin lacks.", run, steps);
        case Limit::missing_loss:
            return format(
                "{} logs step {} without the loss that its twin has there, which may have been "
                "NaN.",
                run, caveat.step);
        case Limit::replaced_end:
            return format(
                "{} logs its last steps twice, and one of its losses at step {} is not its twin's.",
                run, caveat.step);
        case Limit::unpaired_series:
            return format("{} series {} no twin: --series A_NAME=B_NAME pairs two names.",
                          caveat.count, caveat.count == 1 ? "has" : "have");
    }
    return caveat.subject;
}

}  // namespace

std::vector<std::string> not_observed(const Report& report) {
    std::vector<std::string> sentences(report.caveats.size());
    std::ranges::transform(report.caveats, sentences.begin(),
                           [&](const Caveat& caveat) { return sentence_for(caveat, report); });
    return sentences;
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
