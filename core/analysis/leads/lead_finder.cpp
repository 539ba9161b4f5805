#include "core/analysis/leads/lead_finder.h"

namespace twinrun {
namespace {

constexpr std::size_t most_leads = 3;

/// Empty where the lead does not change what the op's own symptom says.
std::optional<Cause> cause_of(const Lead& lead, bool is_resumed) {
    using enum Reason;
    switch (lead.reason) {
        case never_seeded:
        case no_seed:
        case other_seed:
        case seeded_in_one:
        case extra_draw:
        case drawn_apart:
        case dropout_in_eval:
        case left_in_training:
        case recomputation:
        case compiler_stream:
        case lost_generator:
            return Cause::random_state;
        case listing_order:
        case listing_contents:
        case set_order:
        case arrival_order:
        case loader_settings:
        case other_samples:
        case sample_values:
            return Cause::data;
        case data_parallel_settings:
        case rebuilt_buckets:
        case other_kernel:
            return Cause::environment;
        case atomic_kernel:
            return Cause::accumulation_order;
        case other_file:
        case autocast_settings:
        case compiled_in_one:
        case generated_kernel:
        case before_kernel:
            return std::nullopt;
        case counters:
            return is_resumed ? std::optional(Cause::state) : std::nullopt;
        default:
            return Cause::state;
    }
}

bool is_about_one_sample(const Lead& lead) {
    return lead.reason == Reason::sample_values || lead.reason == Reason::other_samples;
}

void add_values(const Lead& lead, Origin& origin) {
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
    // A resumed run's start has no twin.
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

Finding LeadFinder::finding_at(const Origin& origin, const OpPair& ops) const {
    return {origin, ops, *step_, events_, generators_, resumed_};
}

void LeadFinder::follow(Origin& origin, const OpPair& ops) const {
    const Finding finding = finding_at(origin, ops);
    Candidates found;
    for (const auto find :
         {find_in_modes, find_in_draws, find_in_compiled_graph, find_in_progress, find_in_data}) {
        find(finding, found);
    }
    // The first batch after a resume is fetched before the runs are paired.
    if (origin.op == pseudo_ops::batch || (resumed_ && !has_paired_a_step_ && !origin.op.empty())) {
        find_in_batch(finding, found);
    }
    adopt(origin, found);
}

void LeadFinder::follow_into_batch(Origin& origin) const {
    if (origin.step != step_->a->index || origin.op == pseudo_ops::batch ||
        std::ranges::any_of(origin.leads, is_about_one_sample)) {
        return;
    }
    Candidates found;
    if (!origin.leads.empty() && origin.leads.front().reason != Reason::lost_otherwise) {
        found[Strength::likely] = origin.leads;
    }
    find_in_batch(finding_at(origin, {}), found);
    adopt(origin, found);
}

void LeadFinder::follow_into_state(Origin& origin, const LayerKey& key) const {
    if (const auto lead = find_missed_key(events_, key)) {
        origin.leads = {*lead};
        settle(origin);
    } else if (const auto unloaded = find_unloaded_weights(finding_at(origin, {}))) {
        origin.leads = {*unloaded};
        settle(origin);
    }
}

void LeadFinder::adopt(Origin& origin, const Candidates& found) const {
    std::vector<Lead> leads;
    for (const auto& [strength, of_that_strength] : found) {
        const bool is_best = leads.empty();
        for (const Lead& lead : of_that_strength) {
            const auto is_same = [&](const Lead& other) {
                return other.reason == lead.reason && other.line == lead.line;
            };
            // Which sample differs is worth knowing, whatever the reason.
            if (((is_best && leads.size() < most_leads) || is_about_one_sample(lead)) &&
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

void LeadFinder::settle(Origin& origin) const {
    origin.evidence.resumed = resumed_;
    origin.values.clear();
    for (Lead& lead : origin.leads) {
        const bool is_fixed_by_loading = lead.reason == Reason::lost_generator ||
                                         lead.reason == Reason::lost_optimizer_state ||
                                         (lead.reason == Reason::lost_otherwise &&
                                          origin.evidence.symptom != Symptom::arguments);
        if (is_fixed_by_loading) {
            lead.line = loading_line_.users_line().text();
        }
        add_values(lead, origin);
    }
    const Lead& first = origin.leads.front();
    origin.cause = cause_of(first, resumed_.has_value()).value_or(origin.cause);
    const std::string& own_line = origin.caller.empty() ? origin.source : origin.caller;
    origin.change_at = first.line.empty() ? own_line : first.line;
}

void LeadFinder::add_lost_state(Origin& origin) const {
    for (const auto& lost : {lost_at_resume_, generators_.lost()}) {
        for (const Lead& lead : lost) {
            if (std::ranges::none_of(origin.leads, [&](const Lead& known) {
                    return known.reason == lead.reason && known.subject == lead.subject;
                })) {
                origin.not_restored.push_back(lead);
                add_values(lead, origin);
            }
        }
    }
}

bool LeadFinder::one_run_has_workers(Rank rank) const {
    const EventPair loaders = events_.latest(EventKind::loader, rank);
    return loaders.in_both() && (value_of(*loaders.a, "num_workers") == "0") !=
                                    (value_of(*loaders.b, "num_workers") == "0");
}

}  // namespace twinrun
