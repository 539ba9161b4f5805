#include "core/analysis/leads/lead_causes.h"

namespace twinrun {
namespace {

/// The cause of a finding that this lead explains. A lead that is not listed leaves it as it is.
Cause cause_with(const Evidence& lead, const Finding& origin) {
    using enum Symptom;
    if (lead.is({never_seeded, no_seed, entropy_value, other_seed, seeded_in_one, extra_draw,
                 drawn_apart, dropout_in_eval, left_in_training, recomputation, compiler_stream,
                 lost_generator})) {
        return Cause::random_state;
    }
    if (is_an_input(lead) && origin.evidence.is({generator_state, extra_draw})) {
        return Cause::random_state;  // The input has gone into a seed.
    }
    if (is_an_input(lead) ||
        lead.is({listing_contents, arrival_order, loader_settings, other_samples, sample_values})) {
        return lead.symptom == other_file ? origin.cause : Cause::data;
    }
    if (lead.is({other_mode, missed_keys, not_loaded, autocast_cache, schedule, optimizer_settings,
                 loss_scale, swapped_state, lost_optimizer_state, lost_position, lost_otherwise,
                 lost_attributes, counters})) {
        return Cause::state;
    }
    if (lead.is({data_parallel_settings, rebuilt_buckets, other_kernel})) {
        return Cause::environment;
    }
    return lead.symptom == atomic_kernel ? Cause::accumulation_order : origin.cause;
}

/// Whether the recording links the lead to the op. It does not follow values through Python, so a
/// listing or a NumPy generator that differs may have nothing to do with the op.
bool is_linked(const Evidence& lead, const Finding& origin) {
    using enum Symptom;
    const bool op_draws = origin.evidence.is({generator_state, extra_draw});
    return (op_draws && lead.symptom != drawn_apart) || lead.names_a_sample() ||
           lead.is({other_mode, missed_keys, atomic_kernel, other_kernel, generated_kernel,
                    before_kernel, schedule, optimizer_settings, swapped_state,
                    lost_optimizer_state, lost_position});
}

}  // namespace

bool is_an_input(const Evidence& lead) {
    using enum Symptom;
    return lead.is({never_seeded, no_seed, listing_order, set_order, other_file, clock_value,
                    entropy_value, temporary_name, process_id, object_address, string_hash,
                    hash_seed, task_order, result_order, assigned_value});
}

bool is_a_hazard(const Evidence& lead) {
    using enum Symptom;
    return lead.is({dropout_in_eval, left_in_training, missed_keys, not_loaded, recomputation,
                    compiler_stream, arrival_order, autocast_cache, swapped_state});
}

void add_values(const Evidence& lead, Finding& origin) {
    for (const ValueDifference& value : lead.values) {
        if (std::ranges::count(origin.values, value.name, &ValueDifference::name) == 0) {
            origin.values.push_back(value);
        }
    }
}

void settle_on_leads(Finding& origin) {
    origin.values.clear();
    for (const Evidence& lead : origin.leads) {
        add_values(lead, origin);
    }
    const Evidence& first = origin.leads.front();
    origin.cause = cause_with(first, origin);
    origin.certainty = is_linked(first, origin) ? Certainty::observed : Certainty::unknown;
    origin.change_at = first.line.empty() ? origin.users_line() : first.line;
}

Finding with_tested_causes(Finding origin, std::vector<Evidence> causes) {
    bool has_gone_into_a_seed = false;
    for (const Evidence& lead : origin.leads) {
        const auto same = std::ranges::find(causes, lead.line, &Evidence::line);
        const bool is_its_seed = lead.symptom == Symptom::other_seed &&
                                 (same != causes.end() || origin.certainty == Certainty::observed);
        if (lead.names_a_sample() || (is_its_seed && lead.source.empty())) {
            causes.push_back(lead);
        } else if (same != causes.end() && same->symptom == lead.symptom) {
            same->other_lines = lead.other_lines;
            same->values = lead.values;
        }
        has_gone_into_a_seed |= is_its_seed;
    }
    origin.leads = std::move(causes);
    settle_on_leads(origin);
    origin.cause = has_gone_into_a_seed ? Cause::random_state : origin.cause;
    origin.certainty = Certainty::tested;
    origin.untested_inputs.clear();
    return origin;
}

Finding with_inputs_ruled_out(Finding origin) {
    if (origin.certainty == Certainty::observed && !origin.leads.empty() &&
        is_an_input(origin.leads.front())) {
        return origin;  // The op itself has drawn from it. Something else differs as well.
    }
    const auto dropped = std::erase_if(origin.leads, [](const Evidence& lead) {
        return is_an_input(lead) && lead.symptom != Symptom::other_file;
    });
    if (!origin.leads.empty()) {
        settle_on_leads(origin);
    } else {
        origin.cause = dropped > 0 ? Cause::data : origin.cause;
        origin.certainty = Certainty::unknown;
        origin.change_at = origin.users_line();
        origin.values.clear();
    }
    origin.untested_inputs.clear();
    origin.inputs_are_ruled_out = true;
    return origin;
}

}  // namespace twinrun
