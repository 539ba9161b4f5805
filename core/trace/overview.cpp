#include "core/trace/overview.h"

#include <algorithm>
#include <limits>

namespace twinrun {

void RunOverview::add(const Step& step) {
    emulated |= is_emulated(step);
    resume_points.add(step);
    source.add(step);
    if (step.is_tail) {
        return;
    }
    ++steps;
    constexpr double none = std::numeric_limits<double>::quiet_NaN();
    for (const LayerRecord& layer : step.layers) {
        if (layer.key.role != Role::loss) {
            continue;
        }
        auto curve = std::ranges::find(losses, layer.key.name.text(), &ScalarSeries::name);
        if (curve == losses.end()) {
            curve =
                losses.insert(curve, {.name = layer.key.name.text(), .precision = {layer.dtype}});
        }
        if (std::ssize(curve->values) < steps) {
            curve->values.resize(steps, none);
            curve->values.back() = layer.loss;
        }
    }
    for (ScalarSeries& curve : losses) {
        curve.values.resize(steps, none);
    }
}

}  // namespace twinrun
