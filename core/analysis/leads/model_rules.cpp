// Leads to the way in which the model runs: its draws, its modes and its compiled code.

#include "core/analysis/leads/rules.h"

namespace twinrun {
namespace {

EventPair modes_of(const RuleInput& input) {
    return input.events.latest(EventKind::mode, input.origin.rank, Symbol(input.origin.module));
}

bool is_dropout(std::string_view op) {
    return op == "aten::bernoulli_" || op.find("dropout") != std::string_view::npos ||
           op.find("attention") != std::string_view::npos;
}

/// The one run whose step has a compiled graph, or one that draws.
std::optional<Side> only_compiled_run(const PairedStep& step, bool must_draw) {
    const auto has_one = [&](const Step& run) {
        return std::ranges::any_of(run.ops, [&](const OpRecord& op) {
            return op.name.text() == pseudo_ops::compiled &&
                   (!must_draw || op.generator != Hash::absent);
        });
    };
    const bool in_a = has_one(*step.a);
    return in_a == has_one(*step.b) ? std::nullopt : std::optional(in_a ? Side::a : Side::b);
}

bool trains(const Step& step) {
    return std::ranges::any_of(step.ops,
                               [](const OpRecord& op) { return op.phase >= Phase::backward; });
}

void find_stray_dropout(const RuleInput& input, std::vector<Evidence>& leads) {
    const EventPair modes = modes_of(input);
    const bool is_of_b = input.ops.a == nullptr;
    if (!is_dropout(input.origin.op) || input.origin.module.empty()) {
        return;
    }
    if (sets_eval_mode(is_of_b ? modes.b : modes.a)) {
        leads.push_back({Symptom::dropout_in_eval});
    } else if (!sets_eval_mode(is_of_b ? modes.a : modes.b) && !trains(*input.step.a)) {
        leads.push_back({Symptom::left_in_training});
    }
}

void find_other_mode(const RuleInput& input, std::vector<Evidence>& leads) {
    const EventPair modes = modes_of(input);
    const Side in_eval = sets_eval_mode(modes.a) ? Side::a : Side::b;
    // Ops that only the run in eval mode executes are a validation pass. The mode is not their
    // cause.
    if (sets_eval_mode(modes.a) != sets_eval_mode(modes.b) &&
        input.origin.evidence.only_in != in_eval) {
        const bool is_a = in_eval == Side::a;
        Evidence lead = lead_to((is_a ? modes.a : modes.b)->site, Symptom::other_mode);
        lead.only_in = in_eval;
        lead.values = {{"mode", is_a ? "eval" : "train", is_a ? "train" : "eval"}};
        leads.push_back(lead);
    }
}

Evidence judge_launch(const EventPair& launch) {
    const LaunchValues values(*launch.b);
    std::vector<ValuePair> builds = launch.differing_values();
    std::erase_if(builds,
                  [](const ValuePair& each) { return !describes_the_build(each.either()); });
    Evidence lead = launch.lead(
        values.adds_atomically ? Symptom::atomic_kernel : Symptom::generated_kernel, builds);
    lead.other_lines = values.fused_lines;
    if (launch.a->given != launch.b->given) {
        lead.symptom = Symptom::before_kernel;
        lead.line = lead.source = "";
    } else if (!builds.empty()) {
        lead.symptom = Symptom::other_kernel;
    }
    return lead;
}

}  // namespace

void find_in_draws(const RuleInput& input, Candidates& found) {
    if (!input.shows({Symptom::generator_state, Symptom::extra_draw})) {
        return;
    }
    std::vector<Evidence>& leads = found[Strength::strong];
    const EventPair recomputation =
        input.events.latest(EventKind::recomputation, input.origin.rank);
    if (const auto compiled = only_compiled_run(input.step, true)) {
        leads.push_back({.symptom = Symptom::compiler_stream, .only_in = compiled});
    } else if (input.origin.phase == Phase::backward && recomputation.differs()) {
        leads.push_back(recomputation.lead(Symptom::recomputation));
    } else {
        find_stray_dropout(input, leads);
        if (input.shows({Symptom::generator_state})) {
            leads.push_back(input.generators.why_apart(input.ops));
        }
    }
}

void find_in_modes(const RuleInput& input, Candidates& found) {
    const Rank rank = input.origin.rank;
    std::vector<Evidence>& strong = found[Strength::strong];
    const bool is_collective = input.shows({Symptom::collective_result, Symptom::collective_setup});
    if (is_collective || (input.is_detour() && input.origin.phase == Phase::backward)) {
        add_differing(input.events, EventKind::data_parallel, rank, Symptom::data_parallel_settings,
                      strong);
        if (const EventPair wrapper = input.events.latest(EventKind::data_parallel, rank);
            is_collective && input.resumed && wrapper.in_both()) {
            found[Strength::likely].push_back(wrapper.lead(Symptom::rebuilt_buckets));
        }
    }
    if (input.has_outside_values() || input.is_detour() || input.shows({Symptom::extra_draw})) {
        find_other_mode(input, strong);
    }
    if (input.is_detour() || input.shows({Symptom::outside_input, Symptom::changed_outside_ops})) {
        add_differing(input.events, EventKind::open_autocast, rank, Symptom::autocast_cache,
                      strong);
    }
    if (input.is_detour()) {
        if (const auto compiled = only_compiled_run(input.step, false)) {
            found[Strength::likely].push_back(
                {.symptom = Symptom::compiled_in_one, .only_in = compiled});
        }
    }
    if (input.origin.op == "aten::copy_" || input.origin.op == "aten::_to_copy") {
        add_differing(input.events, EventKind::autocast, rank, Symptom::autocast_settings,
                      found[input.is_detour() ? Strength::likely : Strength::last_resort]);
    }
}

void find_in_compiled_graph(const RuleInput& input, Candidates& found) {
    if (input.origin.op != pseudo_ops::compiled || !input.origin.is_in_a_kernel()) {
        return;
    }
    for (const EventPair& launch : input.events.launches(input.origin.rank)) {
        if (launch.a->given != launch.b->given || launch.a->result != launch.b->result) {
            found[Strength::strong].push_back(judge_launch(launch));
            return;
        }
    }
}

std::optional<Evidence> find_unloaded_weights(const RuleInput& input) {
    if (!input.shows({Symptom::generator_state}) || trains(*input.step.a) ||
        input.events.all(EventKind::load, input.origin.rank).empty()) {
        return std::nullopt;
    }
    Evidence lead{Symptom::not_loaded};
    for (const auto& state : input.step.found_state) {
        if (state.in_both() && state.a->operand.hash != state.b->operand.hash) {
            lead.missing_keys.push_back(state.key().name.text());
        }
    }
    return lead.missing_keys.empty() ? std::nullopt : std::optional(lead);
}

std::optional<Evidence> find_missed_key(const EventHistory& events, const LayerKey& key) {
    // The model may have been loaded through a wrapper, or as a part of another.
    const auto names_it = [&layer = key.name->name](const std::string& missed) {
        return ("." + layer).ends_with("." + missed) || missed.ends_with("." + layer);
    };
    for (const EventPair& loads : events.all(EventKind::load_weights, key.name->rank)) {
        for (const Event* load : {loads.b, loads.a}) {
            if (load != nullptr && std::ranges::any_of(LoadValues(*load).missing_keys, names_it)) {
                Evidence lead = lead_to(load->site, Symptom::missed_keys, load->call);
                lead.missing_keys = LoadValues(*load).missing_keys;
                lead.unexpected_keys = LoadValues(*load).unexpected_keys;
                return lead;
            }
        }
    }
    return std::nullopt;
}

}  // namespace twinrun
