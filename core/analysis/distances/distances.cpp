#include "core/analysis/distances/distances.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/tensors/elements.h"
#include "core/tensors/joint_norm.h"
#include "core/trace/forms.h"

namespace twinrun {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double exact_distance(const Tensor& a, const Tensor& b) {
    double sum = 0;
    const std::int64_t count = element_count(a);
    for (std::int64_t index = 0; index < count; ++index) {
        const double difference = gap(value_at(a, index), value_at(b, index));
        sum += difference * difference;
    }
    return std::sqrt(sum);
}

double estimated_distance(const Summary& a, const Summary& b) {
    if (a.nan_count != b.nan_count || a.infinity_count != b.infinity_count) {
        return infinity;
    }
    double sum = 0;
    for (std::size_t index = 0; index < a.sketch.size(); ++index) {
        sum += std::pow(gap(a.sketch[index], b.sketch[index]), 2);
    }
    return std::sqrt(sum);
}

Distance relative_to(double norm, Measure measure, double absolute) {
    const bool scales = std::isfinite(absolute) && norm > 0;
    return {measure, absolute, scales ? absolute / norm : absolute};
}

/// Many tensors taken as one long vector.
class Concatenation {
public:
    void add(const LayerPair& layer, const Distance& distance) {
        measure_ = std::max(measure_, distance.measure);
        absolute_ = joint_norm(absolute_, distance.absolute);
        norm_a_ = joint_norm(norm_a_, layer.a->summary.norm);
        norm_b_ = joint_norm(norm_b_, layer.b->summary.norm);
    }

    [[nodiscard]] Distance distance() const {
        return measure_ == Measure::unmeasured
                   ? unmeasured_distance
                   : relative_to(std::max(norm_a_, norm_b_), measure_, absolute_);
    }

private:
    Measure measure_ = Measure::none;
    double absolute_ = 0;
    double norm_a_ = 0;
    double norm_b_ = 0;
};

}  // namespace

Distance distance_between(const LayerRecord& a, const LayerRecord& b) {
    if (a.operand.hash == Hash::unread || b.operand.hash == Hash::unread) {
        return {};
    }
    if (count_as_equal(a.key.role, a.operand, b.operand)) {
        return {Measure::equal};
    }
    const double norm = std::max(a.summary.norm, b.summary.norm);
    if (a.key.role == Role::loss) {
        return relative_to(norm, Measure::exact, gap(a.loss, b.loss));
    }
    if (a.operand.layout->shape != b.operand.layout->shape) {
        return relative_to(norm, Measure::exact, infinity);
    }
    if (a.lacks_sketch || b.lacks_sketch) {
        return unmeasured_distance;
    }
    if (a.tensor && b.tensor && a.tensor->shape == b.tensor->shape) {
        return relative_to(norm, Measure::exact, exact_distance(*a.tensor, *b.tensor));
    }
    return relative_to(norm, Measure::estimated, estimated_distance(a.summary, b.summary));
}

StepDistances measure_step(StepIndex step, std::span<const LayerPair> layers) {
    StepDistances distances{.growth = {.step = step}};
    Concatenation outputs;
    Concatenation gradients;
    Concatenation weights;
    // A micro-batch's loss, or one rank's, is not meant to be that of the whole batch.
    const bool losses_are_paired = std::ranges::all_of(layers, [](const LayerPair& layer) {
        return layer.key().role != Role::loss || layer.in_both();
    });
    for (const LayerPair& layer : layers) {
        if (!layer.in_both()) {
            continue;
        }
        const Distance distance = distance_between(*layer.a, *layer.b);
        distances.layers.push_back({layer.key(), distance});
        const Role role = layer.key().role;
        if (role == Role::output) {
            outputs.add(layer, distance);
        } else if (role == Role::gradient) {
            gradients.add(layer, distance);
        } else if (role == Role::parameter) {
            weights.add(layer, distance);
        } else if (role == Role::loss && distances.growth.loss.measure == Measure::none &&
                   (losses_are_paired || !distance.differs())) {
            distances.growth.loss = distance;
        }
    }
    distances.growth.outputs = outputs.distance();
    distances.growth.gradients = gradients.distance();
    distances.growth.weights = weights.distance();
    return distances;
}

}  // namespace twinrun
