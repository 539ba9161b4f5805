#include "core/analysis/leads/lead_finder.h"

#include <ranges>

#include "core/analysis/leads/lead_causes.h"

namespace twinrun {
namespace {

constexpr std::size_t most_leads = 3;

/// The line of the step's last op before this one that wrote to one of its differing inputs.
std::string last_writer_of(const OpPair& ops, const Step& step) {
    if (ops.a == nullptr || ops.b == nullptr) {
        return "";
    }
    const auto input =
        std::ranges::mismatch(ops.a->inputs, ops.b->inputs, {}, &Operand::hash, &Operand::hash).in1;
    if (input == ops.a->inputs.end() || input->buffer == BufferId::host) {
        return "";
    }
    for (const OpRecord& op : std::span(step.ops.data(), ops.a) | std::views::reverse) {
        if (std::ranges::count(op.outputs, input->buffer, &Operand::buffer) > 0) {
            return op.site.users_line().text();
        }
    }
    return "";
}

}  // namespace

void LeadFinder::add_earlier_step(std::size_t run, const Step& step) {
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
    attributes_.end_step();
}

void LeadFinder::begin_step(const PairedStep& step) {
    step_ = &step;
    events_to_come_ = {step.a->events, step.b->events};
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
    if (event.kind == EventKind::seeding || event.kind == EventKind::draw ||
        event.kind == EventKind::launch) {
        generators_.add(run, event);
    } else if (event.kind == EventKind::attributes) {
        if (resumed_) {
            attributes_.add(run, event);
        }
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
    attributes_.end_step();
    step_ = nullptr;
}

RuleInput LeadFinder::input_for(const Finding& origin, const OpPair& ops) const {
    return {origin, ops, *step_, events_, generators_, attributes_, resumed_};
}

void LeadFinder::follow(Finding& origin, const OpPair& ops) const {
    origin.last_written_at = last_writer_of(ops, *step_->a);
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
    complete_first(origin);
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
    for (Evidence& lead : origin.leads) {
        const bool is_fixed_by_loading =
            lead.is({Symptom::lost_generator, Symptom::lost_optimizer_state}) ||
            (lead.is({Symptom::lost_otherwise, Symptom::lost_attributes, Symptom::counters}) &&
             origin.evidence.symptom != Symptom::arguments);
        if (is_fixed_by_loading) {
            lead.line = loading_line_.users_line().text();
        }
        if (resumed_) {
            add_checkpoint_lines(events_, *resumed_, origin.rank, lead);
        }
        lead.line = lead.copy_saved_at.empty() ? lead.line : lead.copy_saved_at;
    }
    settle_on_leads(origin);
}

void LeadFinder::complete_first(Finding& origin) const {
    const Rank rank = origin.rank != no_rank || ranks_.empty() ? origin.rank : *ranks_.begin();
    if (resumed_) {
        add_lost_state(origin, *resumed_, rank);
    } else if (!origin.is_in_a_kernel()) {
        origin.seeds = generators_.seeds();
        origin.untested_inputs = find_differing_inputs(events_, rank);
        // An unseeded generator takes entropy, and is a lead already.
        std::erase_if(origin.untested_inputs, [&](const Evidence& input) {
            return std::ranges::count(origin.leads, input.line, &Evidence::line) > 0;
        });
    }
}

void LeadFinder::add_lost_state(Finding& origin, Side resumed, Rank rank) const {
    std::vector<Evidence> lost = lost_at_resume_;
    std::ranges::move(generators_.lost(), std::back_inserter(lost));
    if (const auto attributes = attributes_.lost_attributes(rank); !attributes.empty()) {
        lost.push_back({.symptom = Symptom::lost_attributes, .values = attributes});
    }
    for (Evidence& lead : lost) {
        if (std::ranges::none_of(origin.leads, [&](const Evidence& known) {
                return known.symptom == lead.symptom &&
                       (known.subject == lead.subject || lead.symptom == Symptom::lost_position);
            })) {
            add_checkpoint_lines(events_, resumed, rank, lead);
            origin.not_restored.push_back(lead);
            add_values(lead, origin);
        }
    }
}

bool LeadFinder::one_run_has_workers(Rank rank) const {
    const EventPair loaders = events_.latest(EventKind::loader, rank);
    return loaders.in_both() &&
           LoaderValues(*loaders.a).has_workers != LoaderValues(*loaders.b).has_workers;
}

}  // namespace twinrun
