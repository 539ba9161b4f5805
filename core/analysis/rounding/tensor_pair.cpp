#include "core/analysis/rounding/tensor_pair.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "core/analysis/rounding/magnitudes.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Sorting more would take seconds for each layer.
constexpr double most_sorted = 1 << 22;

using Shape = LayoutParts::Sizes;

double sum_over(const Pieces& pieces, const auto& term) {
    return std::transform_reduce(
        pieces.begin(), pieces.end(), 0.0, std::plus(),
        [&](const Piece* piece) { return static_cast<double>(term(*piece)); });
}

double joint_norm(const Pieces& pieces, const auto& norm) {
    return std::sqrt(
        sum_over(pieces, [&](const Piece& piece) { return std::pow(norm(piece), 2); }));
}

double norm_of(const Pieces& pieces) {
    return joint_norm(pieces, [](const Piece& piece) { return piece.record->summary.norm; });
}

bool are_stored(const Pieces& pieces) {
    return std::ranges::all_of(pieces,
                               [](const Piece* piece) { return piece->record->tensor != nullptr; });
}

/// Fills in all but the distance. The norms are those of what is compared of each run.
TensorPair begin_pair(const Pieces& a, const Pieces& b, Fit fit, double scale,
                      std::optional<std::array<double, 2>> norms = {}) {
    TensorPair pair{.pieces = {a, b}, .fit = fit, .scale = scale, .measure = Measure::estimated};
    for (const std::size_t run : {0, 1}) {
        const Pieces& pieces = pair.pieces[run];
        const double own_norm = norm_of(pieces);
        const double weight = norms ? share((*norms)[run], own_norm) : 1 / (run == 0 ? 1 : scale);
        pair.norm = std::max(pair.norm, weight * own_norm);
        pair.elements = std::max(pair.elements, elements_in(pieces));
        for (const Piece* piece : pieces) {
            pair.epsilon = std::max(pair.epsilon, epsilon_of(piece->record->operand));
        }
        if (!pieces.empty() &&
            std::ranges::all_of(pieces, &ControlDistance::is_known, &Piece::control)) {
            for (const auto part : {&ControlDistance::total, &ControlDistance::added}) {
                const double joint =
                    joint_norm(pieces, [&](const Piece& piece) { return piece.control.*part; });
                pair.control.*part =
                    std::max(pair.control.*part, static_cast<float>(weight * joint));
            }
        }
    }
    return pair;
}

double distance_of_values(std::span<const double> a, std::span<const double> b, double scale) {
    return std::sqrt(std::transform_reduce(
        a.begin(), a.end(), b.begin(), 0.0, std::plus(),
        [scale](double of_a, double of_b) { return std::pow(gap(of_a, of_b / scale), 2); }));
}

TensorPair in_place(const Piece* a, const Piece* b, double scale) {
    TensorPair pair = begin_pair({a}, {b}, Fit::in_place, scale);
    const auto& [of_a, of_b] = std::tie(*a->record, *b->record);
    if (of_a.operand.hash == of_b.operand.hash && scale == 1) {
        pair.measure = Measure::equal;
    } else if (of_a.tensor && of_b.tensor &&
               element_count(*of_a.tensor) == element_count(*of_b.tensor)) {
        double sum = 0;
        for (std::int64_t index = element_count(*of_a.tensor); index-- > 0;) {
            const double apart =
                gap(value_at(*of_a.tensor, index), value_at(*of_b.tensor, index) / scale);
            sum += apart * apart;
        }
        pair.distance = std::sqrt(sum);
        pair.measure = Measure::exact;
    } else {
        pair.distance = sketched_distance(of_a.summary, of_b.summary, scale);
        pair.measure = pair.elements == 1 ? Measure::exact : Measure::estimated;
    }
    return pair;
}

std::vector<double> sorted_finite_values(const Pieces& pieces) {
    std::vector<double> values;
    for (const Piece* piece : pieces) {
        const Tensor& tensor = *piece->record->tensor;
        for (std::int64_t index = element_count(tensor); index-- > 0;) {
            values.push_back(value_at(tensor, index));
        }
    }
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    std::ranges::sort(values);
    return values;
}

TensorPair in_any_order(const Pieces& a, const Pieces& b, double scale) {
    const bool sorts = are_stored(a) && are_stored(b) && elements_in(a) <= most_sorted;
    TensorPair pair = begin_pair(a, b, sorts ? Fit::sorted : Fit::by_norm, scale);
    const auto not_finite = [](const Piece& piece) {
        return piece.record->summary.nan_count + piece.record->summary.infinity_count;
    };
    if (sum_over(a, not_finite) != sum_over(b, not_finite)) {
        pair.distance = infinity;
    } else if (sorts) {
        const std::array values{sorted_finite_values(a), sorted_finite_values(b)};
        pair.distance = values[0].size() == values[1].size()
                            ? distance_of_values(values[0], values[1], scale)
                            : infinity;
    } else {
        pair.distance = gap(norm_of(a), norm_of(b) / scale);
    }
    return pair;
}

/// The elements whose coordinate along `axis` is below `rows`.
std::vector<double> first_rows(const Tensor& tensor, std::size_t axis, std::int64_t rows) {
    const std::int64_t inner =
        std::accumulate(tensor.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1,
                        tensor.shape.end(), std::int64_t{1}, std::multiplies());
    std::vector<double> values;
    for (std::int64_t index = 0; index < element_count(tensor); ++index) {
        if (index / inner % tensor.shape[axis] < rows) {
            values.push_back(value_at(tensor, index));
        }
    }
    return values;
}

std::optional<TensorPair> in_shared_rows(const Piece* a, const Piece* b, double scale) {
    if (a->record->key.role != Role::output || !are_stored({a, b})) {
        return std::nullopt;
    }
    const Shape& of_a = a->record->tensor->shape;
    const Shape& of_b = b->record->tensor->shape;
    const auto [at_a, at_b] = std::ranges::mismatch(of_a, of_b);
    if (at_a == of_a.end() || at_b == of_b.end() ||
        !std::equal(at_a + 1, of_a.end(), at_b + 1, of_b.end())) {
        return std::nullopt;
    }
    const std::size_t axis = at_a - of_a.begin();
    const std::array values{first_rows(*a->record->tensor, axis, std::min(*at_a, *at_b)),
                            first_rows(*b->record->tensor, axis, std::min(*at_a, *at_b))};
    const auto norm = [](std::vector<double> of_run) {
        std::erase_if(of_run, [](double value) { return !std::isfinite(value); });
        return std::sqrt(std::inner_product(of_run.begin(), of_run.end(), of_run.begin(), 0.0));
    };
    TensorPair pair =
        begin_pair({a}, {b}, Fit::shared_rows, scale, {{norm(values[0]), norm(values[1]) / scale}});
    pair.distance = distance_of_values(values[0], values[1], scale);
    pair.elements = static_cast<double>(values[0].size());
    pair.measure = Measure::exact;
    // The last axis holds features, and a layer of another width is another layer.
    pair.is_a_guess = axis > 0 && axis + 1 == of_a.size();
    return values[0].empty() ? std::nullopt : std::optional(pair);
}

std::optional<TensorPair> one_against_one(const Piece* a, const Piece* b, PairingHints hints) {
    if (elements_in({a}) != elements_in({b})) {
        return in_shared_rows(a, b, hints.scale);
    }
    const TensorPair pair = in_place(a, b, hints.scale);
    // A reshaped tensor keeps its order. A permuted one is about as far off as any other tensor.
    const bool is_permuted = a->record->operand.layout->shape != b->record->operand.layout->shape &&
                             pair.relative() > 0.5;
    return hints.is_rearranged || is_permuted ? in_any_order({a}, {b}, hints.scale) : pair;
}

TensorPair pooled(const Pieces& a, const Pieces& b, double scale, bool averages) {
    std::array<Sketch, 2> sums{};
    for (const std::size_t run : {0, 1}) {
        const Pieces& pieces = run == 0 ? a : b;
        const double divisor =
            (averages ? static_cast<double>(pieces.size()) : 1) * (run == 0 ? 1 : scale);
        for (const Piece* piece : pieces) {
            sums[run] = difference(sums[run], piece->record->summary.sketch, -divisor);
        }
    }
    TensorPair pair = begin_pair(a, b, Fit::pooled, scale,
                                 {{twinrun::norm_of(sums[0]), twinrun::norm_of(sums[1])}});
    pair.distance = twinrun::norm_of(difference(sums[0], sums[1]));
    pair.elements = elements_in({a.front()});
    return pair;
}

bool all_have(double elements, const Pieces& pieces) {
    return std::ranges::all_of(
        pieces, [&](const Piece* piece) { return elements_in({piece}) == elements; });
}

/// For pieces that do not add up to each other. A table of positions is the same in each
/// micro-batch, its gradient is their sum, and a mean over the batch is their mean.
std::optional<TensorPair> best_guess(const Pieces& a, const Pieces& b, PairingHints hints) {
    std::optional<TensorPair> best = one_against_one(a.front(), b.front(), hints);
    if (const double elements = elements_in({a.front()});
        best && all_have(elements, a) && all_have(elements, b)) {
        best = std::ranges::min(
            {*best, pooled(a, b, hints.scale, false), pooled(a, b, hints.scale, true)}, {},
            &TensorPair::relative);
    }
    if (best) {
        best->is_a_guess = true;
    }
    return best;
}

}  // namespace

double TensorPair::relative() const {
    return share(distance, norm);
}

std::vector<TensorPair> pair_pieces(const Pieces& a, const Pieces& b, PairingHints hints) {
    const auto is_unread = [](const Piece* piece) {
        return piece->record->operand.hash == Hash::unread;
    };
    if ((a.empty() && b.empty()) || std::ranges::any_of(a, is_unread) ||
        std::ranges::any_of(b, is_unread)) {
        return {};
    }
    if (a.empty() || b.empty()) {
        TensorPair pair = begin_pair(a, b, Fit::by_norm, hints.scale);
        pair.distance = pair.norm;
        return {pair};
    }
    const Role role = a.front()->record->key.role;
    const auto is_one_layer = [](const Pieces& pieces) {
        return family_of(pieces.front()->record->key) == family_of(pieces.back()->record->key);
    };
    const double elements = elements_in({a.front()});
    const bool are_single = is_one_layer(a) && is_one_layer(b);
    const bool have_one_size = all_have(elements, a) && all_have(elements, b);
    // Under data parallelism, each rank holds the whole of a weight and of its gradient.
    const bool are_replicas = (is_state(role) || role == Role::gradient) && have_one_size;
    std::vector<TensorPair> pairs;
    const auto add = [&](std::optional<TensorPair> pair) {
        if (pair) {
            pairs.push_back(std::move(*pair));
        }
    };
    if (are_single && (are_split_alike(a, b) || are_replicas)) {
        for (std::size_t at = 0; at < std::max(a.size(), b.size()); ++at) {
            add(one_against_one(a[at % a.size()], b[at % b.size()], hints));
        }
    } else if (elements_in(a) == elements_in(b)) {
        add(in_any_order(a, b, hints.scale));
    } else if (are_single) {
        add(best_guess(a, b, hints));
    }
    return pairs;
}

TensorPair pair_loss_sums(const Pieces& a, const Pieces& b, double scale) {
    const auto loss = [](const Piece& piece) { return piece.record->loss; };
    TensorPair pair = pooled(a, b, scale, false);
    pair.distance = gap(sum_over(a, loss), sum_over(b, loss) / scale);
    pair.measure = Measure::exact;
    return pair;
}

double elements_in(const Pieces& pieces) {
    return sum_over(pieces, [](const Piece& piece) { return elements_in(piece.record->operand); });
}

bool are_split_alike(const Pieces& a, const Pieces& b) {
    const auto place = [](const Piece* piece) {
        const LayerName& name = piece->record->key.name;
        return std::pair(std::max(name->rank, 0), name->call);
    };
    return std::ranges::equal(a, b, {}, place, place);
}

}  // namespace twinrun
