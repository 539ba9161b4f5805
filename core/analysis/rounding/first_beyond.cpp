#include "core/analysis/rounding/first_beyond.h"

#include <cmath>
#include <numeric>

#include "core/analysis/rounding/magnitudes.h"

namespace twinrun {
namespace {

/// Two tensors that hold different things are at least this far apart.
constexpr double far_apart = 0.05;

/// Whether a later tensor agrees although it is computed from this one, and would show its error.
bool is_refuted(const Judgement& suspect, std::span<const Judgement> judged, const RunStep& a) {
    const auto& writer = suspect.pair->pieces[0].front()->writer;
    if (!writer) {
        return false;
    }
    const std::vector<bool> reached = a.flow.reached_from(writer->op);
    return std::ranges::any_of(judged, [&](const Judgement& later) {
        const bool can_tell = suspect.role() == Role::output
                                  ? later.role() == Role::output || later.role() == Role::loss
                                  : later.role() == Role::gradient;
        // A count or a class can come out the same by chance.
        return can_tell && !later.is_beyond() && 4 * later.limit() < suspect.distance &&
               later.pair->norm > 0 && later.pair->epsilon > 0 &&
               !is_read_out(later.pair->key().name.text()) &&
               std::ranges::any_of(later.pair->pieces[0], [&](const Piece* piece) {
                   return piece->writer && reached[piece->writer->op];
               });
    });
}

std::string module_of(const LayerKey& key) {
    if (key.role == Role::output || key.role == Role::output_gradient) {
        return is_read_out(key.name->name) ? "" : key.name->name;
    }
    const std::string owner = key.role == Role::loss ? "" : owner_of(key.name);
    return key.role == Role::optimizer_state ? owner_of(LayerName({.name = owner})) : owner;
}

/// Run B's tensor over run A's, if that is all that is wrong with it.
std::optional<double> factor_of(const Judgement& judged) {
    const TensorPair& pair = *judged.pair;
    if (pair.fit != Fit::in_place || pair.elements < 4) {
        return std::nullopt;
    }
    const Summary& a = pair.pieces[0].front()->record->summary;
    const Summary& b = pair.pieces[1].front()->record->summary;
    const double factor =
        std::copysign(b.norm / a.norm,
                      std::inner_product(a.sketch.begin(), a.sketch.end(), b.sketch.begin(), 0.0));
    const bool fits =
        std::isnormal(factor) && judged.distance > 1e-3 &&
        sketched_distance(a, b, factor) <= std::min(judged.limit(), judged.distance / 4) * a.norm;
    return fits ? std::optional(factor / pair.scale) : std::nullopt;
}

bool began_apart(const TensorPair& weight) {
    const Piece& a = *weight.pieces[0].front();
    const Piece& b = *weight.pieces[1].front();
    return weight.fit == Fit::in_place && a.found != b.found &&
           weight.relative() > std::sqrt(weight.epsilon);
}

Symptom symptom_of(const Judgement& first) {
    if (!std::isfinite(first.distance)) {
        return Symptom::not_finite;
    }
    if (first.pair->pieces[0].empty() || first.pair->pieces[1].empty()) {
        return Symptom::missing_gradient;
    }
    return factor_of(first) ? Symptom::scaled : Symptom::result;
}

/// For gradients that are off by the very factor that the losses are.
void blame_the_loss(const RunStep& b, Finding& beyond) {
    const auto loss = std::ranges::find(b.pieces, Role::loss,
                                        [](const Piece& piece) { return piece.record->key.role; });
    if (const auto writer = loss != b.pieces.end() ? loss->writer : std::nullopt) {
        blame(b.step.ops[writer->op], Side::b, beyond);
        beyond.module.clear();
        beyond.evidence.symptom = Symptom::scaled_loss;
    }
}

}  // namespace

std::vector<LayerKey> drop_false_pairs(std::vector<Judgement>& judged, const RunStep& a) {
    std::erase_if(judged,
                  [](const Judgement& each) { return each.pair->is_a_guess && each.is_beyond(); });
    if (std::ranges::any_of(judged, [](const Judgement& each) {
            return each.is_beyond() && (each.role() == Role::loss || each.role() == Role::gradient);
        })) {
        return {};
    }
    std::vector<LayerKey> families;
    std::unordered_set<const TensorPair*> dropped;
    for (const Judgement& each : judged) {
        const bool is_output = each.role() == Role::output;
        const LayerKey family{family_of(each.pair->key()).name, Role::output};
        if ((is_output || each.role() == Role::output_gradient) && each.is_beyond() &&
            (std::ranges::count(families, family) > 0 ||
             (each.distance > far_apart && is_refuted(each, judged, a)))) {
            dropped.insert(each.pair);
            families.push_back(family);
        }
    }
    std::erase_if(judged, [&](const Judgement& each) { return dropped.contains(each.pair); });
    return families;
}

CulpritClues clues_for(const Judgement& first, std::span<const Judgement> judged,
                       const StepPairs& step, const RunSteps& runs) {
    CulpritClues clues{.scale = step.loss_scale};
    for (const std::size_t run : {0, 1}) {
        if (const Pieces& pieces = first.pair->pieces[run]; !pieces.empty()) {
            clues.keys[run] = pieces.front()->record->key;
        }
        for (const Judgement& earlier : judged.first(&first - judged.data())) {
            for (const Piece* piece : earlier.pair->pieces[run]) {
                // The walk back must not stop at an output that the bug has already reached, even
                // if that output is still just under its limit.
                if (earlier.distance <= std::max(earlier.floor * 2, first.distance / 16)) {
                    clues.agreeing[run].insert(piece->record->key);
                }
            }
        }
    }
    if (step.are_split_alike && first.pair->fit != Fit::shared_rows) {
        // Half way between rounding and the distance, as a log scale has it.
        clues.tolerance = std::sqrt(std::min(first.distance, 1.0) * std::min(first.floor, 1.0));
    }
    for (const TensorPair& pair : step.pairs) {
        if (is_state(pair.key().role) && runs[0]->step.index == 0 && began_apart(pair)) {
            clues.other_weights.insert(pair.pieces[1].front()->record->key);
        }
    }
    return clues;
}

Finding finding_for(const Judgement& first, const CulpritClues& clues, const StepPairs& step,
                    const RunSteps& runs, const OptimizerSettings& settings) {
    const LayerKey& key = first.pair->key();
    Finding beyond{
        .step = runs[0]->step.index, .phase = phase_of(key.role), .module = module_of(key)};
    beyond.evidence.symptom = symptom_of(first);
    beyond.evidence.excess = {key.name.text(), key.role, first.distance, first.floor,
                              factor_of(first)};
    find_culprit(clues, runs, beyond);
    if (!step.are_split_alike && key.role == Role::gradient && step.loss_scale != 1 &&
        std::abs(beyond.evidence.excess.factor.value_or(0) / step.loss_scale - 1) < far_apart) {
        blame_the_loss(*runs[1], beyond);
    }
    if (const auto lead = settings.difference(); lead && beyond.phase == Phase::optimizer) {
        beyond.module.clear();
        beyond.evidence.symptom = Symptom::settings;
        beyond.cause = Cause::state;
        beyond.certainty = Certainty::observed;
        beyond.values = lead->values;
        beyond.change_at = lead->line;
    }
    return beyond;
}

}  // namespace twinrun
