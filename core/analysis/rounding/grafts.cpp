#include "core/analysis/rounding/grafts.h"

#include <set>
#include <unordered_map>

namespace twinrun {

bool GraftTrial::covers_the_runs() const {
    const auto& [are_tokens, of_a, of_b, paired_of_a, paired_of_b] = positions;
    // One prompt is often compared with a batch that holds it. Samples need more than that.
    const bool has_enough =
        are_tokens || read_outs_compared > 0 || (2 * paired_of_a > of_a && 2 * paired_of_b > of_b);
    return is_whole && has_compared_a_result && has_enough &&
           (paired_of_a == of_a || paired_of_b == of_b || (are_tokens && paired_of_a > 0));
}

Floors GraftTrial::floors() const {
    Floors all;
    std::unordered_map<LayerKey, std::uint32_t> places;
    for (const OwnError& error : layers) {
        const LayerKey key{LayerName(Symbol(error.layer)), error.role};
        const auto [place, is_new] = places.try_emplace(key, all.layers.size());
        if (is_new) {
            all.layers.push_back(key);
        }
        all.judged.push_back({error.step, place->second,
                              error.distance > 0 ? Measure::exact : Measure::equal,
                              static_cast<float>(error.distance), static_cast<float>(error.floor)});
    }
    return all;
}

std::optional<Finding> GraftTrial::first_finding() const {
    if (!findings.empty()) {
        return findings.front();
    }
    return parting ? std::optional(parting->finding) : std::nullopt;
}

void GraftTrial::sharpen(Finding& beyond) const {
    if (findings.empty()) {
        return;
    }
    const Finding& own = findings.front();
    if (own.step == beyond.step && own.phase == beyond.phase && own.module == beyond.module &&
        !own.values.empty()) {
        const Excess by_controls = beyond.evidence.excess;
        beyond = own;
        beyond.evidence.excess.floor = by_controls.floor;
    }
}

Grafts Grafts::of(const GraftTrial& observed) {
    return {.positions = observed.positions,
            .is_whole = observed.is_whole,
            .other_forms = observed.other_forms,
            .parting = observed.parting,
            .token_map = observed.map};
}

void Grafts::add(const GraftTrial& grafted) {
    std::set<std::string> judged;
    std::set<std::string> differing;
    for (const OwnError& error : grafted.layers) {
        if (error.role == Role::output) {
            judged.insert(error.layer);
        }
        if (error.role == Role::output && error.distance > 0) {
            differing.insert(error.layer);
        }
    }
    layers_judged = std::ssize(judged);
    layers_that_differ = std::ssize(differing);
    culprits = grafted.culprits;
    if (!grafted.findings.empty()) {
        further_findings = {grafted.findings.begin() + 1, grafted.findings.end()};
    }
    source_a = grafted.source_a;
    source_b = grafted.source_b;
}

}  // namespace twinrun
