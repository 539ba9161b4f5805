#include "core/analysis/checkpoint_comparison.h"

namespace twinrun {
namespace {

Evidence evidence_in(const LayerPair& tensor) {
    if (!tensor.in_both()) {
        return {Symptom::extra_tensor, tensor.a != nullptr ? Side::a : Side::b};
    }
    const Layout a = tensor.a->operand.layout;
    const Layout b = tensor.b->operand.layout;
    return {.symptom = a == b ? Symptom::tensor_values : Symptom::tensor_layout,
            .a = a.text(),
            .b = b.text()};
}

}  // namespace

void compare_checkpoints(std::span<const LayerPair> tensors, const StepDistances& distances,
                         Report& report) {
    CheckpointReport& details = report.details.emplace<CheckpointReport>();
    for (auto measured = distances.layers.begin(); const LayerPair& tensor : tensors) {
        const Measure measure =
            details.tensors
                .emplace_back(tensor.in_both() ? *measured++ : LayerDistance{tensor.key()})
                .distance.measure;
        details.tensors_compared += measure == Measure::none ? 0 : 1;
        if (measure != Measure::equal && report.origins.empty()) {
            report.origins = {{.module = tensor.key().name.text(),
                               .cause = Cause::state,
                               .evidence = evidence_in(tensor)}};
        }
    }

    const auto is_renamed = [](const LayerPair& tensor) {
        return tensor.in_both() && tensor.a->key != tensor.b->key;
    };
    if (const auto first = std::ranges::find_if(tensors, is_renamed); first != tensors.end()) {
        report.caveats.push_back({.limit = Limit::renamed_tensors,
                                  .count = std::ranges::count_if(tensors, is_renamed),
                                  .subject = first->a->key.name.text(),
                                  .twin = first->b->key.name.text()});
    }
}

}  // namespace twinrun
