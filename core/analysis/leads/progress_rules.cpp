// Leads to how far training has got: schedules, loss scales, counters, and what a resume has lost.

#include "core/analysis/leads/rules.h"
#include "core/analysis/origins/op_traits.h"

namespace twinrun {
namespace {

bool is_optimizer_state(const RecordPair<FoundState>& state) {
    return state.key().role == Role::optimizer_state;
}

/// For optimizer state that differs as the step finds it. It is swapped if each of run A's tensors
/// is one of run B's.
std::optional<Lead> judge_optimizer_state(const EventHistory& events, const PairedStep& step,
                                          Rank rank) {
    std::unordered_map<Hash, std::string> names_in_b;
    std::vector<RecordPair<FoundState>> differing;
    for (const auto& state : step.found_state) {
        if (is_optimizer_state(state) && state.key().name->rank == rank &&
            (!state.in_both() || state.a->operand.hash != state.b->operand.hash)) {
            differing.push_back(state);
            if (state.b != nullptr) {
                names_in_b[state.b->operand.hash] = state.b->key.name.text();
            }
        }
    }
    if (differing.empty()) {
        return std::nullopt;
    }
    const auto& first = differing.front();
    const auto optimizers = events.all(EventKind::optimizer, rank);
    if (!optimizers.empty() && std::ranges::all_of(differing, [&](const auto& state) {
            return state.in_both() && names_in_b.contains(state.a->operand.hash);
        })) {
        Lead lead = optimizers.front().lead(Reason::swapped_state);
        lead.values = {
            {"the same moments", first.key().name.text(), names_in_b.at(first.a->operand.hash)}};
        return lead;
    }
    const auto describe = [&](const FoundState* state) -> std::string {
        if (state == nullptr) {
            return "missing";
        }
        return first.in_both() ? in_hexadecimal(state->operand.hash) : "present";
    };
    return Lead{.reason = Reason::lost_optimizer_state,
                .values = {{first.key().name.text(), describe(first.a), describe(first.b)}}};
}

/// A schedule that differs accounts for the learning rates.
std::vector<Lead> find_in_optimizers(const EventHistory& events, Rank rank) {
    std::vector<Lead> leads;
    add_differing(events, EventKind::scheduler, rank, Reason::schedule, leads);
    std::vector<Lead> optimizers;
    add_differing(events, EventKind::optimizer, rank, Reason::optimizer_settings, optimizers);
    const auto is_rate = [](const auto& value) { return value.name.starts_with("learning rate"); };
    for (const Lead& lead : optimizers) {
        if (!leads.empty() && leads.front().reason == Reason::schedule &&
            std::ranges::all_of(lead.values, is_rate)) {
            std::ranges::copy(lead.values, std::back_inserter(leads.front().values));
        } else {
            leads.push_back(lead);
        }
    }
    return leads;
}

}  // namespace

void find_in_progress(const Finding& finding, Candidates& found) {
    if (!finding.has_outside_values() && !finding.is_detour()) {
        return;
    }
    const Origin& origin = finding.origin;
    std::vector<Lead>& strong = found[Strength::strong];
    if (origin.op.empty() && origin.evidence.role == Role::optimizer_state) {
        const auto lead = judge_optimizer_state(finding.events, finding.step, origin.rank);
        if (lead && (finding.resumed || lead->reason == Reason::swapped_state)) {
            strong.push_back(*lead);
        }
    } else if (origin.phase == Phase::optimizer) {
        std::ranges::move(find_in_optimizers(finding.events, origin.rank),
                          std::back_inserter(strong));
    }
    if (!origin.op.empty() && origin.module.empty() && !is_arrival(origin.op) &&
        origin.phase != Phase::setup) {
        add_differing(finding.events, EventKind::scaler, origin.rank, Reason::loss_scale,
                      found[Strength::likely]);
    }
    if (const auto counters =
            finding.events.counters_used_at(Symbol(origin.change_at), origin.rank);
        !counters.empty()) {
        found[finding.resumed ? Strength::likely : Strength::possible].push_back(
            {.reason = Reason::counters, .values = counters});
    }
    if (finding.resumed) {
        found[Strength::last_resort].push_back({Reason::lost_otherwise});
    }
}

std::vector<Lead> find_lost_state(const EventHistory& events, const PairedStep& step, Rank rank) {
    std::vector<Lead> lost = find_in_optimizers(events, rank);
    add_differing(events, EventKind::scaler, rank, Reason::loss_scale, lost);
    if (const auto state = judge_optimizer_state(events, step, rank)) {
        lost.push_back(*state);
    }
    if (const EventPair batches = events.latest(EventKind::batch, rank);
        batches.in_both() && batches.a->given != batches.b->given) {
        lost.push_back({.reason = Reason::lost_position, .values = {samples_of(batches)}});
    }
    return lost;
}

}  // namespace twinrun
