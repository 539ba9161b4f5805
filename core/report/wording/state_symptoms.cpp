// The words for how far training has got, and for the state that a resume has lost.

#include <map>

#include "core/report/wording/lead_phrases.h"

namespace twinrun {
namespace {

/// `how` is the advice for a program that does not restore this state at all.
Wording words_for_lost(const Evidence& lead, const Finding& finding, const std::string& what,
                       const std::string& how) {
    if (!lead.copy_saved_at.empty()) {
        return {what + " was saved from a copy" +
                    (lead.values.empty() ? "" : " (" + both_values(lead) + ")"),
                fmt::format("The object that is saved at {} is not the one in training, so its "
                            "state is out of date. Save the live one, and look for a deepcopy or "
                            "a loader that has replaced it.",
                            lead.copy_saved_at)};
    }
    if (!lead.restored_at.empty()) {
        return {
            fmt::format("{} differs after the resume ({})", what, both_values(lead)),
            fmt::format("The program restores it at {}. So it is changed after that line, or "
                        "the checkpoint was saved at another point of the step{}.",
                        lead.restored_at, finding.rank == no_rank ? "" : " or by another rank")};
    }
    return {fmt::format("{} was not restored ({})", what, both_values(lead)), how};
}

std::string how_to_restore_generator(const Evidence& lead) {
    static const std::map<std::string, std::pair<const char*, const char*>> calls{
        {"torch",
         {"torch.get_rng_state() and torch.cuda.get_rng_state_all()",
          "torch.set_rng_state and torch.cuda.set_rng_state_all"}},
        {"numpy.random", {"numpy.random.get_state()", "numpy.random.set_state"}},
        {"random", {"random.getstate()", "random.setstate"}}};
    const auto known = calls.find(lead.subject);
    return known == calls.end()
               ? "Save that generator's state in the checkpoint, and restore it."
               : fmt::format(
                     "Save {} in the checkpoint, and restore them with {}, after whatever else "
                     "draws while the program starts.",
                     known->second.first, known->second.second);
}

/// For an optimizer, a scheduler or a loss scaler whose numbers differ.
Wording words_for_holder(const Evidence& lead, const Finding& finding, const std::string& noun) {
    const std::string what = fmt::format("the {} ({}{})", noun, lead.call, at(lead));
    if (!finding.evidence.resumed && std::ranges::count(finding.not_restored, lead) == 0) {
        return {fmt::format("{} differs ({})", what, both_values(lead)),
                "Give both runs the same settings there.", true};
    }
    return words_for_lost(
        lead, finding, what,
        fmt::format("Save {0}.state_dict() in the checkpoint, and restore it with "
                    "{0}.load_state_dict{1}.",
                    noun == "loss scaler" ? "scaler" : noun,
                    noun == "optimizer" ? ", after the scheduler is made" : ""));
}

}  // namespace

std::optional<Wording> words_for_state(const Evidence& lead, const Finding& finding) {
    using enum Symptom;
    const std::string resumed = name_of(finding.evidence.resumed.value_or(Side::b));
    switch (lead.symptom) {
        case schedule:
            return words_for_holder(lead, finding, "scheduler");
        case optimizer_settings:
            return words_for_holder(lead, finding, "optimizer");
        case loss_scale:
            return words_for_holder(lead, finding, "loss scaler");
        case counters:
            return Wording{"the program's variables differ (" + both_values(lead) + ")",
                           finding.evidence.resumed
                               ? "Save those that training depends on in the checkpoint, and "
                                 "restore them when resuming."
                               : "Find where they get their values."};
        case lost_attributes:
            return Wording{
                "plain attributes differ after the resume (" + both_values(lead) + ")",
                "state_dict() holds only parameters and buffers. Make such state a buffer with "
                "register_buffer, or save it in the checkpoint and restore it."};
        case swapped_state:
            return Wording{
                fmt::format("the optimizer's state was given to the wrong parameters ({})",
                            both_values(lead)),
                fmt::format("A checkpoint knows parameters by their order alone. Hand them to "
                            "the optimizer{} in a fixed order, as in sorted(names), and never "
                            "in a set's.",
                            at(lead)),
                true};
        case lost_generator:
            return words_for_lost(
                lead, finding,
                generator_of(lead.subject) +
                    (lead.other_lines.empty() ? "" : " from " + lead.other_lines.front()),
                how_to_restore_generator(lead));
        case lost_optimizer_state:
            if (!lead.call.empty() && lead.copy_saved_at.empty()) {
                return Wording{
                    fmt::format("the state of the {}{} was not restored ({})", lead.call, at(lead),
                                both_values(lead)),
                    fmt::format(
                        "The program restores another optimizer at {}, which may be a "
                        "wrapper around this one. Save and load this one's state_dict() too.",
                        lead.restored_at)};
            }
            return words_for_lost(lead, finding, "the optimizer's state",
                                  "Save optimizer.state_dict() in the checkpoint, and restore it "
                                  "with optimizer.load_state_dict.");
        case lost_position:
            return Wording{
                "the loader's position was not restored (" + both_values(lead) + ")",
                (lead.subject.empty() || !lead.restored_at.empty()
                     ? "Restore the sampler's epoch and generator"
                     : "Unless it has its own, the shuffle draws from PyTorch's generator, which "
                       "was "
                       "not restored. Save torch.get_rng_state() as the epoch begins, restore it") +
                    std::string(", and skip the batches that were used before the checkpoint. "
                                "torchdata's StatefulDataLoader does both.")};
        case lost_otherwise:
            return Wording{
                "run " + resumed + " resumed from a checkpoint that does not restore this",
                lead.copy_saved_at.empty()
                    ? "Save all that this line depends on, such as counters and a batch that was "
                      "fetched ahead, and restore it when resuming."
                    : "The model that is saved at " + lead.copy_saved_at +
                          " is not the one in training. Save the live one."};
        default:
            return std::nullopt;
    }
}

}  // namespace twinrun
