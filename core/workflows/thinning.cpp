#include "core/workflows/thinning.h"

#include <unordered_set>

#include "core/view/layer_map.h"
#include "core/view/session_browser.h"
#include "core/workflows/revision.h"

namespace twinrun {
namespace {

bool is_a_large_forward_pass(const Step& step) {
    return has_large_model(step) && std::ranges::none_of(step.layers, [](const LayerRecord& layer) {
               return layer.key.role == Role::gradient;
           });
}

std::uint64_t bytes_of(const LayerRecord& layer) {
    return layer.operand.layout->element_count() * size_of(layer.dtype);
}

/// The hashes of the layers that differ, from the blamed module on, as far as they fit into `room`.
std::unordered_set<Hash> values_to_keep(const StepDetail& detail, const std::string& blamed,
                                        std::uint64_t room) {
    std::vector<LayerDetail> layers = detail.layers;
    std::erase_if(layers, [](const LayerDetail& layer) { return !layer.distance.differs(); });
    std::ranges::rotate(layers, std::ranges::find_if(layers, [&](const LayerDetail& layer) {
                            return layer.key.name.text() == blamed;
                        }));
    std::unordered_set<Hash> kept;
    for (const LayerDetail& layer : layers) {
        // A layer that differs is in both runs.
        const LayerRecord& a = detail.runs[0].layers[layer.records[0].value_or(0)];
        const LayerRecord& b = detail.runs[1].layers[layer.records[1].value_or(0)];
        if (const std::uint64_t bytes = bytes_of(a) + bytes_of(b); bytes <= room) {
            room -= bytes;
            kept.insert({a.operand.hash, b.operand.hash});
        }
    }
    return kept;
}

}  // namespace

void thin_out_forward_passes(const Baseline& baseline, Results& results) {
    const RecordRequest& request = baseline.request;
    if (request.tensors.policy != TensorPolicy::automatic || request.levels.detail ||
        results.first_difference() == nullptr) {
        return;
    }
    const StepDetail detail =
        SessionBrowser(baseline.workspace.finished_path()).step(results.focus_step());
    if (!std::ranges::all_of(detail.runs, is_a_large_forward_pass)) {
        return;
    }
    constexpr std::uint64_t share_of_budget = 32;
    const auto kept =
        values_to_keep(detail, module_of_origin(results), request.tensors.budget / share_of_budget);
    Results revised = revise_session(baseline, [&](std::size_t /*run*/, Step& step) {
        if (is_a_large_forward_pass(step)) {
            for (LayerRecord& layer : step.layers) {
                layer.tensor = kept.contains(layer.operand.hash) ? layer.tensor : nullptr;
            }
        }
    });
    if (results.rounding) {
        revised.take(std::move(*results.rounding));
    }
    revised.trials = std::move(results.trials);
    std::erase_if(revised.trials.kept_tensors, [&](const KeptTensor& tensor) {
        const std::vector<LayerRecord>& layers = detail.runs[tensor.run == Side::a ? 0 : 1].layers;
        return tensor.kind == KeptKind::layers &&
               !kept.contains(layers.at(tensor.number).operand.hash);
    });
    results = std::move(revised);
}

}  // namespace twinrun
