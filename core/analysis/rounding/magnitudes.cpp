#include "core/analysis/rounding/magnitudes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/tensors/elements.h"

namespace twinrun {

double elements_in(const Operand& operand) {
    const auto& shape = operand.layout->shape;
    return shape ? std::accumulate(shape->begin(), shape->end(), 1.0,
                                   [](double count, std::int64_t size) {
                                       return count * static_cast<double>(size);
                                   })
                 : 0;
}

double epsilon_of(const Operand& operand) {
    for (const DType type : {DType::float32, DType::bfloat16, DType::float16, DType::float64}) {
        if (operand.layout->dtype == names_of(type).at(static_cast<std::size_t>(type))) {
            return std::ldexp(1, -fraction_bits(type).value_or(0));
        }
    }
    return 0;
}

double epsilon_of(const Step& step) {
    double coarsest = 0;
    for (const LayerRecord& layer : step.layers) {
        coarsest =
            std::max(coarsest, layer.key.role == Role::output ? epsilon_of(layer.operand) : 0);
    }
    // The set-up may build a model in one type and cast it, and counters stay in float32.
    const bool is_all_set_up = step.ops.empty() || step.ops.back().phase == Phase::setup;
    for (const OpRecord& op : step.ops) {
        for (const Operand& output : op.outputs) {
            if ((op.phase != Phase::setup || is_all_set_up) && op.phase != Phase::optimizer &&
                elements_in(output) > 1) {
                coarsest = std::max(coarsest, epsilon_of(output));
            }
        }
    }
    return coarsest;
}

Sketch difference(const Sketch& a, const Sketch& b, double scale) {
    Sketch result{};
    std::ranges::transform(a, b, result.begin(),
                           [scale](double of_a, double of_b) { return of_a - of_b / scale; });
    return result;
}

double norm_of(const Sketch& sketch) {
    return std::sqrt(std::inner_product(sketch.begin(), sketch.end(), sketch.begin(), 0.0));
}

double sketched_distance(const Summary& a, const Summary& b, double scale) {
    const double distance = norm_of(difference(a.sketch, b.sketch, scale));
    return a.nan_count == b.nan_count && a.infinity_count == b.infinity_count &&
                   !std::isnan(distance)
               ? distance
               : std::numeric_limits<double>::infinity();
}

double median_of(std::vector<double> values) {
    if (values.empty()) {
        return 0;
    }
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace twinrun
