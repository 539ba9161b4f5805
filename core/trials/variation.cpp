#include "core/trials/variation.h"

#include "core/base/text.h"
#include "core/report/wording/phrases.h"

namespace twinrun {

Variation as_requested(const RecordRequest& request) {
    Variation variation;
    variation.record = {.tensors = request.tensors,
                        .levels = request.levels,
                        .sketched_steps = request.allows_rounding
                                              ? std::optional(first_sketched_steps)
                                              : std::nullopt,
                        .tapes_inputs = request.searches_for_causes(),
                        .stop_after = request.stop_after};
    return variation;
}

std::string label_of(const Variation& variation) {
    std::vector<std::string> parts{
        describe_changes(variation.variables,
                         variation.kernels == KernelPlan() ? "" : variation.kernels.text(),
                         variation.edits),
        variation.has_other_seed ? "another seed" : "",
        variation.widens ? "float32 in place of 16 bits" : "",
        variation.graft && variation.graft->part >= GraftPart::graft ? "run A's tensors" : "",
        variation.control_seed != 0 ? "each result moved by an ULP" : ""};
    std::erase(parts, "");
    return join(parts, " and ");
}

}  // namespace twinrun
