#include "core/analysis/checkpoint_comparison.h"

#include <algorithm>

#include "core/base/text.h"

namespace twinrun {

void compare_checkpoints(std::span<const LayerPair> tensors, const StepDistances& distances,
                         Report& report) {
    auto measured = distances.layers.begin();
    report.layers.clear();
    for (const LayerPair& tensor : tensors) {
        report.layers.push_back(tensor.in_both() ? *measured++ : LayerDistance{tensor.key()});
    }
    const auto is_renamed = [](const LayerPair& tensor) {
        return tensor.in_both() && tensor.a->key != tensor.b->key;
    };
    if (const auto first = std::ranges::find_if(tensors, is_renamed); first != tensors.end()) {
        report.not_observed.push_back(
            "Names differ, so " + counted(std::ranges::count_if(tensors, is_renamed), "tensor") +
            " paired up by order and shape, such as " + first->a->key.name.text() + " with " +
            first->b->key.name.text() + ".");
    }

    const auto first = std::ranges::find_if(report.layers, [](const LayerDistance& layer) {
        return layer.distance.measure != Measure::equal;
    });
    if (first == report.layers.end()) {
        return;
    }
    const LayerPair& tensor = tensors[first - report.layers.begin()];
    std::string evidence = "its values differ";
    if (!tensor.in_both()) {
        evidence = tensor.a != nullptr ? "only file A has it" : "only file B has it";
    } else if (tensor.a->operand.layout != tensor.b->operand.layout) {
        evidence = "it is " + tensor.a->operand.layout.text() + " in A and " +
                   tensor.b->operand.layout.text() + " in B";
    }
    report.origins = {{.module = tensor.key().name.text(),
                       .cause = Cause::state,
                       .evidence = evidence,
                       .advice = "A checkpoint cannot name the step or the op: run `twinrun run -o "
                                 "s.h5 -- python train.py`."}};
}

}  // namespace twinrun
