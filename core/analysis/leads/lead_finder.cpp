#include "core/analysis/leads/lead_finder.h"

namespace twinrun {
namespace {

constexpr std::size_t most_leads = 3;

/// The cause of a finding that this lead explains. A lead that is not listed leaves it as it is.
Cause cause_with(const Evidence& lead, const Finding& origin) {
    using enum Symptom;
    if (lead.is({never_seeded, no_seed, other_seed, seeded_in_one, extra_draw, drawn_apart,
                 dropout_in_eval, left_in_training, recomputation, compiler_stream,
                 lost_generator})) {
        return Cause::random_state;
    }
    if (lead.is({listing_order, listing_contents, set_order, arrival_order, loader_settings,
                 other_samples, sample_values})) {
        return Cause::data;
    }
    if (lead.is({other_mode, missed_keys, not_loaded, autocast_cache, schedule, optimizer_settings,
                 loss_scale, swapped_state, lost_optimizer_state, lost_position, lost_otherwise}) ||
        (lead.symptom == counters && origin.evidence.resumed)) {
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

void add_values(const Evidence& lead, Finding& origin) {
    for (const ValueDifference& value : lead.values) {
        if (std::ranges::count(origin.values, value.name, &ValueDifference::name) == 0) {
            origin.values.push_back(value);
        }
    }
}

}  // namespace

void LeadFinder::add_earlier_step(std::size_t run, const Step& step) {
    events_.add_source_lines(step);
    std::span<const Event> events = step.events;
    for (std::size_t done = 0; done <= step.ops.size(); ++done) {
        for (; !events.empty() && events.front().ops_before <= done; events = events.subspan(1)) {
            add_event(run, events.front());
        }
        if (done < step.ops.size() && step.ops[done].generator != Hash::absent) {
            generators_.add(run, step.ops[done]);
        }
    }
    events_.end_step();
    generators_.end_step();
}

void LeadFinder::begin_step(const PairedStep& step) {
    step_ = &step;
    events_to_come_ = {step.a->events, step.b->events};
    events_.add_source_lines(*step.a);
    events_.add_source_lines(*step.b);
    if (!has_paired_a_step_ && step.a->index != step.b->index) {
        resumed_ = step.a->index < step.b->index ? Side::a : Side::b;
        generators_.resume();
        for (const Event& event : (resumed_ == Side::a ? step.a : step.b)->events) {
            if (event.kind == EventKind::load ||
                (event.kind == EventKind::load_weights && loading_line_.source.empty())) {
                loading_line_ = event.site;
            }
        }
    }
}

void LeadFinder::catch_up(const std::array<std::size_t, 2>& ops_done) {
    for (const std::size_t run : {0, 1}) {
        std::span<const Event>& events = events_to_come_[run];
        for (; !events.empty() && events.front().ops_before <= ops_done[run];
             events = events.subspan(1)) {
            add_event(run, events.front());
        }
    }
}

void LeadFinder::add_event(std::size_t run, const Event& event) {
    ranks_.insert(event.rank);
    if (event.kind == EventKind::seeding || event.kind == EventKind::draw) {
        generators_.add(run, event);
    } else {
        events_.add(run, event);
    }
}

void LeadFinder::begin_op(const OpPair& ops) {
    if (ops.a != nullptr && ops.b != nullptr && ops.a->generator != Hash::absent &&
        ops.b->generator != Hash::absent) {
        generators_.compare(ops);
    }
}

void LeadFinder::end_op(const OpPair& ops) {
    for (const std::size_t run : {0, 1}) {
        if (const OpRecord* op = run == 0 ? ops.a : ops.b;
            op != nullptr && op->generator != Hash::absent) {
            generators_.add(run, *op);
        }
    }
    // The other run has none of the ops with which a resumed run starts, and that is no difference.
    if ((ops.a == nullptr) != (ops.b == nullptr) && (!resumed_ || has_paired_a_step_)) {
        generators_.add_lone_op(ops.a != nullptr ? 0 : 1, ops.a != nullptr ? *ops.a : *ops.b);
    }
}

void LeadFinder::end_step() {
    if (resumed_ && !has_paired_a_step_ && !ranks_.empty()) {
        lost_at_resume_ = find_lost_state(events_, *step_, *ranks_.begin());
    }
    has_paired_a_step_ = true;
    events_.end_step();
    generators_.end_step();
    step_ = nullptr;
}

RuleInput LeadFinder::input_for(const Finding& origin, const OpPair& ops) const {
    return {origin, ops, *step_, events_, generators_, resumed_};
}

void LeadFinder::follow(Finding& origin, const OpPair& ops) const {
    const RuleInput input = input_for(origin, ops);
    Candidates found;
    for (const auto find :
         {find_in_modes, find_in_draws, find_in_compiled_graph, find_in_progress, find_in_data}) {
        find(input, found);
    }
    // The first batch after a resume is fetched before the runs are paired.
    if (origin.op == pseudo_ops::batch || (resumed_ && !has_paired_a_step_ && !origin.op.empty())) {
        find_in_batch(input, found);
    }
    adopt(origin, found);
}

void LeadFinder::follow_into_batch(Finding& origin) const {
    if (origin.step != step_->a->index || origin.op == pseudo_ops::batch ||
        std::ranges::any_of(origin.leads, &Evidence::names_a_sample)) {
        return;
    }
    Candidates found;
    if (!origin.leads.empty() && origin.leads.front().symptom != Symptom::lost_otherwise) {
        found[Strength::likely] = origin.leads;
    }
    find_in_batch(input_for(origin, {}), found);
    adopt(origin, found);
}

void LeadFinder::follow_into_output(Finding& origin) const {
    Candidates found;
    find_in_python(events_, generators_, ranks_.empty() ? no_rank : *ranks_.begin(), found);
    adopt(origin, found);
}

void LeadFinder::follow_into_state(Finding& origin, const LayerKey& key) const {
    const auto missed = find_missed_key(events_, key);
    if (const auto lead = missed ? missed : find_unloaded_weights(input_for(origin, {}))) {
        origin.leads = {*lead};
        settle(origin);
    }
}

void LeadFinder::adopt(Finding& origin, const Candidates& found) const {
    std::vector<Evidence> leads;
    for (const auto& [strength, of_that_strength] : found) {
        const bool is_best = leads.empty();
        for (const Evidence& lead : of_that_strength) {
            const auto is_same = [&](const Evidence& other) {
                return other.symptom == lead.symptom && other.line == lead.line;
            };
            // Which sample differs is worth knowing, whatever the reason.
            if (((is_best && leads.size() < most_leads) || lead.names_a_sample()) &&
                std::ranges::none_of(leads, is_same)) {
                leads.push_back(lead);
            }
        }
    }
    if (!leads.empty()) {
        origin.leads = std::move(leads);
        settle(origin);
    }
}

void LeadFinder::settle(Finding& origin) const {
    origin.evidence.resumed = resumed_;
    origin.values.clear();
    for (Evidence& lead : origin.leads) {
        const bool is_fixed_by_loading =
            lead.is({Symptom::lost_generator, Symptom::lost_optimizer_state}) ||
            (lead.symptom == Symptom::lost_otherwise &&
             origin.evidence.symptom != Symptom::arguments);
        if (is_fixed_by_loading) {
            lead.line = loading_line_.users_line().text();
        }
        add_values(lead, origin);
    }
    const Evidence& first = origin.leads.front();
    origin.cause = cause_with(first, origin);
    origin.certainty = is_linked(first, origin) ? Certainty::observed : Certainty::unknown;
    origin.change_at = first.line.empty() ? origin.users_line() : first.line;
}

void LeadFinder::add_lost_state(Finding& origin) const {
    for (const auto& lost : {lost_at_resume_, generators_.lost()}) {
        for (const Evidence& lead : lost) {
            if (std::ranges::none_of(origin.leads, [&](const Evidence& known) {
                    return known.symptom == lead.symptom && known.subject == lead.subject;
                })) {
                origin.not_restored.push_back(lead);
                add_values(lead, origin);
            }
        }
    }
}

bool LeadFinder::one_run_has_workers(Rank rank) const {
    const EventPair loaders = events_.latest(EventKind::loader, rank);
    return loaders.in_both() &&
           LoaderValues(*loaders.a).has_workers != LoaderValues(*loaders.b).has_workers;
}

}  // namespace twinrun
