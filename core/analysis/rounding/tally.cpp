#include "core/analysis/rounding/tally.h"

#include <cmath>

#include "core/analysis/rounding/magnitudes.h"
#include "core/tensors/joint_norm.h"

namespace twinrun {
namespace {

/// About 20 MB.
constexpr std::size_t most_layers_kept = 1'000'000;

/// The distance and the floor of all tensors in a role, taken as one long vector.
std::array<Distance, 2> concatenate(std::span<const Judgement> judged, Role role) {
    Measure measure = Measure::none;
    double norm = 0;
    std::array<double, 2> sums{};
    for (const Judgement& each : judged) {
        const TensorPair& pair = *each.pair;
        if (each.role() == role && pair.epsilon > 0 &&
            (role != Role::loss || measure == Measure::none)) {
            measure = std::max(measure, pair.measure);
            norm = joint_norm(norm, pair.norm);
            const double floor = pair.norm > 0 ? each.floor * pair.norm : 0;
            sums = {joint_norm(sums[0], pair.distance),
                    joint_norm(sums[1], std::max<double>(floor, pair.control.total))};
        }
    }
    return {
        Distance{measure, sums[0], share(sums[0], norm)},
        {measure == Measure::none ? measure : Measure::estimated, sums[1], share(sums[1], norm)}};
}

/// Of the outputs or, if none was paired, of the losses and gradients. A single number is left out
/// beside larger tensors, which show all that it can.
std::vector<double> telling_limits(std::span<const Judgement> judged) {
    std::array<std::vector<double>, 3> by_rank;
    for (const Judgement& each : judged) {
        if (each.role() == Role::output && each.pair->epsilon > 0) {
            by_rank[each.pair->elements > 1 ? 0 : 2].push_back(each.limit());
        } else if (each.role() == Role::loss || each.role() == Role::gradient) {
            by_rank[1].push_back(each.limit());
        }
    }
    auto* const first = std::ranges::find_if_not(by_rank, &std::vector<double>::empty);
    return first == by_rank.end() ? std::vector<double>() : *first;
}

}  // namespace

bool has_power(std::span<const Judgement> judged) {
    return median_of(telling_limits(judged)) < most_telling_limit;
}

Tally::Family& Tally::family(std::size_t run, const LayerKey& key) {
    const auto [place, is_new] =
        places_of_families_[run].try_emplace(family_of(key), families_[run].size());
    return is_new ? families_[run].emplace_back(Family{place->first})
                  : families_[run][place->second];
}

void Tally::note_families(std::size_t run, const RunStep& step) {
    LayerKey last_output;
    for (const LayerRecord& layer : step.step.layers) {
        const Role role = layer.key.role;
        if (role == Role::gradient) {
            family(run, {layer.key.name, Role::parameter}).trained_elements =
                elements_in(layer.operand);
        } else if (role != Role::output_gradient && role != Role::optimizer_state &&
                   !is_read_out(layer.key.name->name)) {
            family(run, layer.key);
            has_weights_ |= role == Role::parameter;
            last_output = role == Role::output && layer.key.name->output == 0 ? family_of(layer.key)
                                                                              : last_output;
        }
    }
    last_outputs_[run] = last_outputs_[run].name.empty() ? last_output : last_outputs_[run];
}

void Tally::note_pair(const Judgement& judged) {
    const TensorPair& pair = *judged.pair;
    ++rounding_.tensors_compared;
    rounding_.compared_by_norm += pair.fit == Fit::by_norm ? 1 : 0;
    rounding_.compared_in_shared_rows += pair.fit == Fit::shared_rows ? 1 : 0;
    if (pair.fit == Fit::shared_rows) {
        const auto [fewer, more] =
            std::minmax({elements_in(pair.pieces[0].front()->record->operand),
                         elements_in(pair.pieces[1].front()->record->operand)});
        rounding_.has_unjudged_rows |= 2 * fewer <= more;
    }
    rounding_.has_judged_a_read_out |=
        is_read_out(pair.key().name->name) && pair.fit == Fit::in_place;
    const bool is_output = judged.role() == Role::output;
    has_paired_output_ |= is_output;
    has_agreeing_output_ |= is_output && !judged.is_beyond() && pair.norm > 0;
    has_paired_result_ |= judged.role() == Role::loss || judged.role() == Role::gradient ||
                          is_read_out(pair.key().name->name);
}

void Tally::note_resolution(std::span<const Judgement> judged) {
    if (!rounding_.resolution) {
        for (const double limit : telling_limits(judged)) {
            if (limit < most_telling_limit) {
                rounding_.resolution = std::max(rounding_.resolution.value_or(0), limit);
            } else {
                ++rounding_.layers_without_power;
            }
        }
    }
    if (const Distance floor = concatenate(judged, Role::gradient)[1];
        !rounding_.gradient_resolution && floor.measure != Measure::none) {
        rounding_.gradient_resolution = floors_allowed * floor.relative;
    }
}

void Tally::keep_layers(StepIndex step, std::span<const Judgement> judged) {
    Floors& floors = rounding_.floors;
    for (const Judgement& each : judged) {
        const auto [place, is_new] =
            places_of_layers_.try_emplace(each.pair->key(), floors.layers.size());
        if (is_new) {
            floors.layers.push_back(place->first);
        }
        floors.judged.push_back({step, place->second, each.pair->measure,
                                 static_cast<float>(each.distance),
                                 static_cast<float>(each.floor)});
    }
}

void Tally::add(const RunSteps& runs, std::span<const TensorPair> pairs,
                std::span<const Judgement> judged, bool is_telling) {
    const auto mark_compared = [this](const TensorPair& pair) {
        for (const std::size_t run : {0, 1}) {
            for (const Piece* piece : pair.pieces[run]) {
                if (const auto place = places_of_families_[run].find(family_of(piece->record->key));
                    place != places_of_families_[run].end()) {
                    families_[run][place->second].is_compared = true;
                }
            }
        }
    };
    note_families(0, *runs[0]);
    note_families(1, *runs[1]);
    for (const Judgement& each : judged) {
        note_pair(each);
        mark_compared(*each.pair);
    }
    // State that never changes is paired too, and shows in the outputs.
    for (const TensorPair& pair : pairs) {
        if (is_state(pair.key().role) && !pair.is_a_guess) {
            rounding_.has_rearranged_weights |= pair.fit != Fit::in_place;
            has_paired_weight_ |= pair.key().role == Role::parameter;
            mark_compared(pair);
        }
    }
    note_resolution(judged);

    const Step& step = runs[0]->step;
    if (is_telling || rounding_.floors.judged.size() < most_layers_kept) {
        keep_layers(step.index, judged);
    }
    if (step.is_tail) {
        return;
    }
    ++rounding_.steps_compared;
    GrowthPoint& growth = rounding_.floors.growth.emplace_back(GrowthPoint{step.index});
    GrowthPoint& floor = rounding_.floors.floor.emplace_back(GrowthPoint{step.index});
    for (const auto& [role, series] : {std::pair(Role::loss, &GrowthPoint::loss),
                                       {Role::output, &GrowthPoint::outputs},
                                       {Role::gradient, &GrowthPoint::gradients},
                                       {Role::parameter, &GrowthPoint::weights}}) {
        const auto both = concatenate(judged, role);
        growth.*series = both[0];
        floor.*series = both[1];
    }
    rounding_.losses_compared += growth.loss.measure == Measure::none ? 0 : 1;
}

std::optional<Undecided> Tally::gap() const {
    if (!are_related()) {
        return Undecided::nothing_paired;
    }
    int last_outputs_compared = 0;
    for (const std::size_t run : {0, 1}) {
        double balance = 0;
        for (const Family& each : families_[run]) {
            balance += each.is_compared ? each.trained_elements : -each.trained_elements;
            last_outputs_compared += each.is_compared && each.key == last_outputs_[run] ? 1 : 0;
        }
        if (balance < 0) {
            return Undecided::few_weights_paired;
        }
    }
    return has_paired_result_ || last_outputs_compared == 2
               ? std::nullopt
               : std::optional(Undecided::no_result_paired);
}

RoundingReport Tally::rounding() const {
    RoundingReport rounding = rounding_;
    for (const std::size_t run : {0, 1}) {
        for (const Family& each : families_[run]) {
            if (!each.is_compared) {
                rounding.unpaired.push_back({side_of(run), each.key});
            }
        }
    }
    return rounding;
}

}  // namespace twinrun
