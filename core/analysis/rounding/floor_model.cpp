#include "core/analysis/rounding/floor_model.h"

#include <cmath>
#include <limits>

#include "core/analysis/rounding/cliffs.h"
#include "core/analysis/rounding/long_sums.h"
#include "core/analysis/rounding/magnitudes.h"
#include "core/base/checksum.h"

namespace twinrun {
namespace {

/// How much a layer is assumed to amplify a distance, if no control has measured it.
constexpr double usual_gain = 3;

/// With fewer elements, a control may come close by chance.
constexpr double enough_elements = 32;

/// Momentum may cancel in one step, and still holds the errors of the steps before. So the size of
/// an update or a moment counts for a while, shrinking by this factor in each step.
constexpr double memory = 0.8;

std::optional<double> relative_control(const TensorPair& pair) {
    return pair.control.is_known() ? std::optional(share(pair.control.total, pair.norm))
                                   : std::nullopt;
}

Symbol weight_name_of(const TensorPair& pair) {
    return pair.key().role == Role::optimizer_state ? Symbol(owner_of(pair.key().name))
                                                    : family_of(pair.key()).name.symbol();
}

/// The floor that cliffs and long sums set, which no control is sure to show.
double floor_of_hazards(const TensorPair& pair, double noise, double epsilon) {
    double floor = 0;
    for (const Pieces& pieces : pair.pieces) {
        for (const Piece* piece : pieces) {
            floor = std::max({floor, cliff_allowance(piece->cliff_elements, noise) / floors_allowed,
                              error_of_sum(piece->longest_sum, epsilon)});
        }
    }
    return floor;
}

bool has_nothing_finite(const TensorPair& pair) {
    return pair.norm == 0 && !pair.pieces[0].empty() &&
           pair.pieces[0].front()->record->summary.nan_count > 0 && std::isfinite(pair.distance);
}

Sketch sum_of_sketches(const Pieces& pieces) {
    Sketch sum{};
    for (const Piece* piece : pieces) {
        sum = difference(sum, piece->record->summary.sketch, -1);
    }
    return sum;
}

/// Estimates a norm from the median of a sketch's sums, which a few stray elements do not move.
double norm_without_strays(Sketch sketch, double elements) {
    constexpr double median_of_a_normal = 0.6745;
    const double sums = std::min<double>(elements, sketch.size());
    std::ranges::sort(sketch, std::greater(), [](double sum) { return std::abs(sum); });
    return std::abs(sketch.at(static_cast<std::size_t>(sums / 2))) * std::sqrt(sums) /
           median_of_a_normal;
}

}  // namespace

double FloorModel::noise_of(std::span<const Piece> pieces, double epsilon) const {
    std::vector<double> measured;
    for (const Piece& piece : pieces) {
        if (piece.record->key.role == Role::output && piece.control.is_known()) {
            measured.push_back(share(piece.control.total, piece.record->summary.norm));
        }
    }
    return std::min(1.0, measured.empty() ? std::max(4 * epsilon, largest_for_next_step_)
                                          : std::max({epsilon, median_of(measured),
                                                      inheritance_.largest_distance()}));
}

std::vector<Judgement> FloorModel::judge(std::span<const TensorPair> pairs, const RunStep& a,
                                         const OptimizerSettings& settings, double epsilon) {
    epsilon_ = epsilon;
    inheritance_.begin_step(a);
    largest_ = std::exchange(largest_for_next_step_, 0);
    noise_ = epsilon;
    last_floor_ = 0;
    std::map<Role, std::vector<double>> sizes;
    for (const TensorPair& pair : pairs) {
        if (pair.norm > 0) {
            sizes[pair.key().role].push_back(pair.norm / std::sqrt(pair.elements));
        }
    }
    for (auto& [role, of_role] : sizes) {
        typical_sizes_[role] = median_of(std::move(of_role));
    }

    std::vector<Judgement> all;
    for (const TensorPair& pair : pairs) {
        const Role role = pair.key().role;
        if (role == Role::optimizer_state) {
            all.push_back(judge_optimizer_state(pair));
        } else if (role == Role::parameter && gradients_.contains(weight_name_of(pair))) {
            all.push_back(judge_update(pair, settings));
        } else if (!is_state(role) || !is_constant(pair)) {
            take_in(all.emplace_back(judge_result(pair)));
        }
    }
    return all;
}

bool FloorModel::is_constant(const TensorPair& pair) {
    const auto is_as_found = [](const Piece* piece) {
        return piece->found == piece->record->operand.hash;
    };
    if (pair.pieces[0].front()->found == Hash::absent) {
        return constants_.contains(pair.key());  // No step starts from the final state.
    }
    if (std::ranges::all_of(pair.pieces[0], is_as_found) &&
        std::ranges::all_of(pair.pieces[1], is_as_found)) {
        constants_.insert(pair.key());
        return true;
    }
    return false;
}

double FloorModel::typical_norm(const TensorPair& pair) const {
    const auto size = typical_sizes_.find(pair.key().role);
    return size == typical_sizes_.end() ? 0 : size->second * std::sqrt(pair.elements);
}

Judgement FloorModel::judge_result(const TensorPair& pair) {
    const Role role = pair.key().role;
    // A gradient or a running mean may cancel to nothing but noise, as for a bias before a norm.
    const double cancellation = role == Role::gradient || is_state(role)
                                    ? std::max(1.0, share(typical_norm(pair), pair.norm))
                                    : 1;
    const double last_time = last_distances_[pair.key()];
    double floor = 0;
    if (const auto measured = relative_control(pair)) {
        const Inherited inherited = inheritance_.of(pair);
        const double least = std::max(*measured, (pair.epsilon > 0 ? pair.epsilon : epsilon_) / 2 *
                                                     (*measured > 0 ? 1 : cancellation));
        const double most_inherited =
            std::max(usual_gain * inherited.distance * cancellation, last_time);
        floor = std::max(least, std::min(least * inherited.multiple, most_inherited));
    } else {
        floor = std::max(std::max({epsilon_, pair.epsilon, usual_gain * largest_}) * cancellation,
                         last_time);
    }
    if (pair.elements < enough_elements) {
        floor = std::max(floor, last_floor_) * std::max(1.0, 4 / std::sqrt(pair.elements));
    } else if (cancellation == 1) {
        last_floor_ = floor;
    }
    floor = std::max(floor, floor_of_hazards(pair, noise_, epsilon_));
    if (has_nothing_finite(pair) || std::isnan(floor)) {
        floor = std::numeric_limits<double>::infinity();
    }
    return {&pair, pair.relative(), floor};
}

void FloorModel::take_in(const Judgement& judged) {
    const TensorPair& pair = *judged.pair;
    const auto measured = relative_control(pair);
    if (judged.role() == Role::gradient) {
        // Sorted values and norms say only how far apart two tensors are at least.
        const double noise =
            pair.fit == Fit::in_place ? judged.distance : std::max(judged.distance, judged.floor);
        Gradient& gradient = gradients_[weight_name_of(pair)];
        gradient = {
            pair.norm, std::min(1.0, std::max(gradient.noise, noise)),
            std::max(gradient.multiple, share(noise, std::max(measured.value_or(0), epsilon_)))};
    }
    if (judged.is_beyond() || !std::isfinite(judged.distance)) {
        return;
    }
    last_distances_[pair.key()] = judged.distance;
    if (measured) {
        Inherited inherited = inheritance_.of(pair);
        // A tensor that was measured reliably replaces what its inputs have passed on.
        inherited.multiple =
            pair.fit == Fit::in_place && pair.elements >= enough_elements ? 1 : inherited.multiple;
        // No more than two floors are passed on, or a bug could creep up from layer to layer.
        inherited.merge(Inherited::from(std::min(judged.distance, 2 * judged.floor), *measured));
        inheritance_.set(pair, inherited);
    }
    if (judged.role() == Role::output_gradient || judged.role() == Role::output) {
        largest_ = std::max(largest_, judged.distance);
    }
    if (judged.role() == Role::output && pair.epsilon > 0) {
        largest_for_next_step_ = std::max(largest_for_next_step_, judged.distance);
        noise_ = std::max(noise_, judged.distance);
    }
}

Judgement FloorModel::judge_update(const TensorPair& pair, const OptimizerSettings& settings) {
    const Gradient& gradient = gradients_.at(weight_name_of(pair));
    Weight& weight = weights_[fold(fold(0, pair.key().name.symbol().digest()),
                                   pair.pieces[1].front()->record->key.name.symbol().digest())];
    const bool is_adaptive = settings.is_adaptive();
    const Sketch values = sum_of_sketches(pair.pieces[0]);
    // The first update has no earlier sketch to measure it by, so its size comes from the
    // optimizer.
    const double by_rule = is_adaptive
                               ? settings.learning_rate().value_or(0.01) * std::sqrt(pair.elements)
                               : settings.learning_rate().value_or(1) * gradient.norm;
    const double own = weight.values ? norm_of(difference(values, *weight.values)) : by_rule;
    const double update = weight.recent_update = std::max(own, memory * weight.recent_update);
    weight.values = values;

    double floor = std::max<double>(pair.control.added, pair.epsilon / 2 * pair.norm) +
                   update * gradient.noise;
    if (is_adaptive) {
        // About the share `noise` of the elements have gradients so small that their sign turns.
        const double of_turned_signs = update * std::sqrt(gradient.noise);
        floor +=
            pair.elements * gradient.noise > 0.5
                ? of_turned_signs / 2
                : std::clamp<double>(pair.control.added * gradient.multiple, 0, of_turned_signs);
        if (!pair.control.is_known()) {
            floor += update * (settings.have_one_class() ? 0.125 : 0.02);
        }
    }

    double added = pair.distance;
    if (pair.fit == Fit::in_place && std::isfinite(pair.distance)) {
        const Sketch gap = difference(values, sum_of_sketches(pair.pieces[1]));
        const Sketch of_this_step = difference(gap, std::exchange(weight.gap, gap));
        added = norm_of(of_this_step);
        added =
            is_adaptive ? std::min(added, norm_without_strays(of_this_step, pair.elements)) : added;
    } else {
        // Neither this step's part nor the strays can be told from the rest here.
        floor += is_adaptive ? update / std::sqrt(pair.elements) : 0;
        floor = weight.floors_so_far += floor;
    }
    const Judgement judged{&pair, share(added, pair.norm), share(floor, pair.norm)};

    if (!judged.is_beyond()) {
        // A bias begins at zero, and what it does to its layer does not depend on its own size.
        const double size = pair.key().name->name.ends_with("bias")
                                ? std::max(pair.norm, typical_norm(pair))
                                : pair.norm;
        const double distance = share(pair.distance, size);
        largest_for_next_step_ = std::max(largest_for_next_step_, distance);
        inheritance_.set(pair, pair.control.is_known()
                                   ? Inherited::from(distance, share(pair.control.total, size))
                                   : Inherited());
    }
    return judged;
}

Judgement FloorModel::judge_optimizer_state(const TensorPair& pair) {
    const auto gradient = gradients_.find(weight_name_of(pair));
    const double noise = gradient == gradients_.end() ? 1 : gradient->second.noise;
    double& recent_norm = recent_norms_[pair.key()];
    recent_norm = std::max(pair.norm, memory * recent_norm);
    // A second moment holds squares, whose relative error is twice as large.
    return {&pair, pair.relative(),
            std::max({relative_control(pair).value_or(epsilon_), pair.epsilon,
                      2 * noise * share(recent_norm, pair.norm), inheritance_.largest_distance()})};
}

}  // namespace twinrun
