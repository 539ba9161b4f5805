// Leads to how far training has got: schedules, loss scales, and what a resume has lost.

#include "core/analysis/leads/rules.h"
#include "core/analysis/origins/op_traits.h"

namespace twinrun {
namespace {

bool is_optimizer_state(const RecordPair<FoundState>& state) {
    return state.key().role == Role::optimizer_state;
}

/// For optimizer state that differs as the step finds it. It is swapped if each of run A's tensors
/// is one of run B's.
std::optional<Evidence> judge_optimizer_state(const EventHistory& events, const PairedStep& step,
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
        Evidence lead = optimizers.front().lead(Symptom::swapped_state);
        lead.values = {
            {"the same moments", first.key().name.text(), names_in_b.at(first.a->operand.hash)}};
        return lead;
    }
    constexpr std::size_t most_shown = 3;
    Evidence lead{Symptom::lost_optimizer_state};
    for (const auto& state : std::span(differing).first(std::min(differing.size(), most_shown))) {
        const auto describe = [&](const FoundState* found) -> std::string {
            if (found == nullptr) {
                return "missing";
            }
            return state.in_both() ? in_hexadecimal(found->operand.hash) : "present";
        };
        lead.values.push_back({state.key().name.text(), describe(state.a), describe(state.b)});
    }
    return lead;
}

/// The line at which either run saved a copy of that part, and not the one in training.
std::optional<std::string> where_copy_is_saved(const EventHistory& events, Rank rank, Symbol noun) {
    const EventPair copy = events.latest(EventKind::saved_copy, rank, noun);
    if (copy.a == nullptr && copy.b == nullptr) {
        return std::nullopt;
    }
    return copy.either().site.users_line().text();
}

/// What the events of saving and restoring call that state. Empty if they do not cover it.
std::string noun_of(const Evidence& lost) {
    switch (lost.symptom) {
        case Symptom::schedule:
            return "scheduler";
        case Symptom::loss_scale:
            return "loss scaler";
        case Symptom::optimizer_settings:
        case Symptom::lost_optimizer_state:
            return "optimizer";
        default:
            return lost.is({Symptom::lost_generator, Symptom::lost_position}) ? lost.subject : "";
    }
}

/// If the schedules differ, the learning rates that differ are listed with the schedule.
std::vector<Evidence> find_in_optimizers(const EventHistory& events, Rank rank) {
    std::vector<Evidence> leads;
    add_differing(events, EventKind::scheduler, rank, Symptom::schedule, leads);
    const bool has_other_schedule = !leads.empty();
    for (const EventPair& pair : events.all(EventKind::optimizer, rank)) {
        const Evidence lead = pair.lead(Symptom::optimizer_settings);
        if (has_other_schedule && are_learning_rates(pair.differing_values())) {
            std::ranges::copy(lead.values, std::back_inserter(leads.front().values));
        } else if (pair.differs()) {
            leads.push_back(lead);
        }
    }
    return leads;
}

}  // namespace

void find_in_progress(const RuleInput& input, Candidates& found) {
    if (!input.has_outside_values() && !input.is_detour()) {
        return;
    }
    const Finding& origin = input.origin;
    std::vector<Evidence>& strong = found[Strength::strong];
    if (origin.op.empty() && origin.evidence.role == Role::optimizer_state) {
        const auto lead = judge_optimizer_state(input.events, input.step, origin.rank);
        if (lead && (input.resumed || lead->symptom == Symptom::swapped_state)) {
            strong.push_back(*lead);
        }
    } else if (input.resumed && origin.op == pseudo_ops::read_out_by_saving) {
        // The resumed run saves other tensors than its twin, though they have trained alike.
        if (where_copy_is_saved(input.events, origin.rank, Symbol("optimizer"))) {
            strong.push_back(judge_optimizer_state(input.events, input.step, origin.rank)
                                 .value_or(Evidence{Symptom::lost_optimizer_state}));
        }
    } else if (origin.phase == Phase::optimizer) {
        std::ranges::move(find_in_optimizers(input.events, origin.rank),
                          std::back_inserter(strong));
    }
    if (!origin.op.empty() && origin.module.empty() && !is_arrival(origin.op) &&
        origin.phase != Phase::setup) {
        add_differing(input.events, EventKind::scaler, origin.rank, Symptom::loss_scale,
                      found[Strength::likely]);
    }
    if (!input.resumed) {
        return;
    }
    const auto add_lost = [&](Symptom symptom, Strength strength,
                              const std::vector<ValueDifference>& values) {
        if (!values.empty() && !origin.op.empty()) {
            found[strength].push_back({.symptom = symptom, .values = values});
        }
    };
    add_lost(Symptom::lost_attributes, Strength::likely,
             input.attributes.lost_attributes(origin.rank));
    add_lost(Symptom::counters, Strength::likely, input.attributes.lost_variables(origin.rank));
    Evidence otherwise{Symptom::lost_otherwise};
    if (origin.op.empty()) {
        otherwise.copy_saved_at =
            where_copy_is_saved(input.events, origin.rank, Symbol("model")).value_or("");
    }
    found[Strength::last_resort].push_back(otherwise);
}

void add_checkpoint_lines(const EventHistory& events, Side resumed, Rank rank, Evidence& lost) {
    const Symbol noun(noun_of(lost));
    if (noun.empty()) {
        return;
    }
    const EventPair restores = events.latest(EventKind::restore, rank, noun);
    if (const Event* const restore = resumed == Side::a ? restores.a : restores.b) {
        lost.restored_at = restore->site.users_line().text();
    }
    const EventPair left_out = events.latest(EventKind::not_restored, rank);
    if (const Event* const optimizer = resumed == Side::a ? left_out.a : left_out.b;
        optimizer != nullptr && lost.symptom == Symptom::lost_optimizer_state) {
        lost.call = optimizer->call.text();
        lost.line = optimizer->site.users_line().text();
    }
    lost.copy_saved_at = where_copy_is_saved(events, rank, noun).value_or("");
}

std::vector<Evidence> find_lost_state(const EventHistory& events, const PairedStep& step,
                                      Rank rank) {
    std::vector<Evidence> lost = find_in_optimizers(events, rank);
    add_differing(events, EventKind::scaler, rank, Symptom::loss_scale, lost);
    if (const auto state = judge_optimizer_state(events, step, rank)) {
        lost.push_back(*state);
    }
    if (const EventPair batches = events.latest(EventKind::batch, rank);
        batches.in_both() && batches.a->given != batches.b->given) {
        lost.push_back({.symptom = Symptom::lost_position, .values = {samples_of(batches)}});
    }
    return lost;
}

}  // namespace twinrun
