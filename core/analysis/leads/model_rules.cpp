// Leads to the way in which the model runs: its draws, its modes and its compiled code.

#include "core/analysis/leads/rules.h"

namespace twinrun {
namespace {

bool is_in_eval(const Event* mode) {
    return mode != nullptr && value_of(*mode, "mode") == "eval";
}

EventPair modes_of(const Finding& finding) {
    return finding.events.latest(EventKind::mode, finding.origin.rank,
                                 Symbol(finding.origin.module));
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

void find_stray_dropout(const Finding& finding, std::vector<Lead>& leads) {
    const EventPair modes = modes_of(finding);
    const bool is_of_b = finding.ops.a == nullptr;
    if (!is_dropout(finding.origin.op) || finding.origin.module.empty()) {
        return;
    }
    if (is_in_eval(is_of_b ? modes.b : modes.a)) {
        leads.push_back({Reason::dropout_in_eval});
    } else if (!is_in_eval(is_of_b ? modes.a : modes.b) && !trains(*finding.step.a)) {
        leads.push_back({Reason::left_in_training});
    }
}

void find_other_mode(const Finding& finding, std::vector<Lead>& leads) {
    const EventPair modes = modes_of(finding);
    const Side in_eval = is_in_eval(modes.a) ? Side::a : Side::b;
    // What only the run in eval mode does is a validation pass, and no consequence of the mode.
    if (is_in_eval(modes.a) != is_in_eval(modes.b) && finding.origin.evidence.only_in != in_eval) {
        const bool is_a = in_eval == Side::a;
        Lead lead = lead_to((is_a ? modes.a : modes.b)->site, Reason::other_mode);
        lead.run = in_eval;
        lead.values = {{"mode", is_a ? "eval" : "train", is_a ? "train" : "eval"}};
        leads.push_back(lead);
    }
}

Reason judge_launch(const EventPair& launch) {
    if (launch.a->given != launch.b->given) {
        return Reason::before_kernel;
    }
    if (value_of(*launch.a, "code") != value_of(*launch.b, "code") ||
        value_of(*launch.a, "configuration") != value_of(*launch.b, "configuration")) {
        return Reason::other_kernel;
    }
    return value_of(*launch.a, "adds atomically") == "True" ? Reason::atomic_kernel
                                                            : Reason::generated_kernel;
}

}  // namespace

void find_in_draws(const Finding& finding, Candidates& found) {
    if (!finding.shows({Symptom::generator_state, Symptom::extra_draw})) {
        return;
    }
    std::vector<Lead>& leads = found[Strength::strong];
    const EventPair recomputation =
        finding.events.latest(EventKind::recomputation, finding.origin.rank);
    if (const auto compiled = only_compiled_run(finding.step, true)) {
        leads.push_back({.reason = Reason::compiler_stream, .run = compiled});
    } else if (finding.origin.phase == Phase::backward && !recomputation.differences().empty()) {
        leads.push_back(recomputation.lead(Reason::recomputation));
    } else {
        find_stray_dropout(finding, leads);
        if (finding.shows({Symptom::generator_state})) {
            leads.push_back(finding.generators.why_apart(finding.ops));
        }
    }
}

void find_in_modes(const Finding& finding, Candidates& found) {
    const Rank rank = finding.origin.rank;
    std::vector<Lead>& strong = found[Strength::strong];
    const bool is_collective =
        finding.shows({Symptom::collective_result, Symptom::collective_setup});
    if (is_collective || (finding.is_detour() && finding.origin.phase == Phase::backward)) {
        add_differing(finding.events, EventKind::data_parallel, rank,
                      Reason::data_parallel_settings, strong);
        if (const EventPair wrapper = finding.events.latest(EventKind::data_parallel, rank);
            is_collective && finding.resumed && wrapper.in_both()) {
            found[Strength::likely].push_back(wrapper.lead(Reason::rebuilt_buckets));
        }
    }
    if (finding.has_outside_values() || finding.is_detour() ||
        finding.shows({Symptom::extra_draw})) {
        find_other_mode(finding, strong);
    }
    if (finding.is_detour() ||
        finding.shows({Symptom::outside_input, Symptom::changed_outside_ops})) {
        add_differing(finding.events, EventKind::open_autocast, rank, Reason::autocast_cache,
                      strong);
    }
    if (finding.is_detour()) {
        if (const auto compiled = only_compiled_run(finding.step, false)) {
            found[Strength::likely].push_back({.reason = Reason::compiled_in_one, .run = compiled});
        }
    }
    if (finding.origin.op == "aten::copy_" || finding.origin.op == "aten::_to_copy") {
        add_differing(finding.events, EventKind::autocast, rank, Reason::autocast_settings,
                      found[finding.is_detour() ? Strength::likely : Strength::last_resort]);
    }
}

void find_in_compiled_graph(const Finding& finding, Candidates& found) {
    if (finding.origin.op != pseudo_ops::compiled || !is_in_a_kernel(finding.origin)) {
        return;
    }
    for (const EventPair& launch : finding.events.launches(finding.origin.rank)) {
        if (launch.a->given != launch.b->given || launch.a->result != launch.b->result) {
            Lead lead = launch.lead(judge_launch(launch));
            std::erase_if(lead.values, [](const auto& value) { return value.name == "line"; });
            for (const EventValue& value : launch.b->values) {
                if (value.name.text() == "line") {
                    lead.other_lines.push_back(value.text.text());
                }
            }
            if (lead.reason == Reason::before_kernel) {
                lead.line = lead.source = "";
            }
            found[Strength::strong].push_back(lead);
            return;
        }
    }
}

std::optional<Lead> find_unloaded_weights(const Finding& finding) {
    if (!finding.shows({Symptom::generator_state}) || trains(*finding.step.a) ||
        finding.events.all(EventKind::load, finding.origin.rank).empty()) {
        return std::nullopt;
    }
    Lead lead{Reason::not_loaded};
    for (const auto& state : finding.step.found_state) {
        if (state.in_both() && state.a->operand.hash != state.b->operand.hash) {
            lead.missing_keys.push_back(state.key().name.text());
        }
    }
    return lead.missing_keys.empty() ? std::nullopt : std::optional(lead);
}

std::optional<Lead> find_missed_key(const EventHistory& events, const LayerKey& key) {
    // The model may have been loaded through a wrapper, or as a part of another.
    const auto names_it = [&](const EventValue& value) {
        const std::string& layer = key.name->name;
        const std::string& missed = value.text.text();
        return value.name.text() == "missing" &&
               (("." + layer).ends_with("." + missed) || missed.ends_with("." + layer));
    };
    for (const EventPair& loads : events.all(EventKind::load_weights, key.name->rank)) {
        for (const Event* load : {loads.b, loads.a}) {
            if (load != nullptr && std::ranges::any_of(load->values, names_it)) {
                Lead lead = lead_to(load->site, Reason::missed_keys, load->call);
                for (const auto& [name, text, number] : load->values) {
                    (name.text() == "missing" ? lead.missing_keys : lead.unexpected_keys)
                        .push_back(text.text());
                }
                return lead;
            }
        }
    }
    return std::nullopt;
}

}  // namespace twinrun
