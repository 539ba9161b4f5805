#include "core/analysis/origins/blind_spots.h"

namespace twinrun {

void note_what_was_not_observed(const Step& step, std::set<std::string>& notes) {
    for_each_operand(step, [&](const Operand& operand) {
        if (operand.hash == Hash::unread) {
            notes.insert("The values of " + operand.layout.text() + " tensors were not read.");
        }
    });
    for (const OpRecord& op : step.ops) {
        if (op.kernel.delegation == Delegation::pytorch_has_none) {
            notes.insert("PyTorch has no deterministic kernel for " + op.name.text() +
                         ", which ran unchanged.");
        }
    }
    if (!step.ops.empty() && step.ops.front().on_side_thread) {
        notes.emplace(
            "Ops on other threads than the training's were compared only where both runs "
            "gave them the same inputs in one step.");
    }
    for (const Symbol note : step.notes) {
        notes.insert(note.text());
    }
}

}  // namespace twinrun
