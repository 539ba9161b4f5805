#include "core/analysis/origins/origin_tracker.h"

#include <algorithm>
#include <limits>
#include <set>

namespace twinrun {
namespace {

/// How many ops of run A and of run B have been followed.
using OpCounts = std::array<std::size_t, 2>;

template <class Record>
bool is_due(const RecordPair<Record>& layer, const OpCounts& done) {
    return (layer.a == nullptr || done[0] >= layer.a->ops_before) &&
           (layer.b == nullptr || done[1] >= layer.b->ops_before);
}

/// That the runs take different paths says little, so an event in the same step goes first.
void put_detours_last(std::vector<Finding>& origins) {
    const auto better = std::ranges::find_if(
        origins, [](const Finding& origin) { return origin.cause != Cause::control_flow; });
    if (better != origins.end() && !better->leads.empty() && better->step == origins.front().step) {
        std::rotate(origins.begin(), better, better + 1);
    }
}

/// One event may explain differences at several ops. Only the first of those is kept.
void drop_repeated_leads(std::vector<Finding>& origins) {
    std::set<std::tuple<Symptom, std::string, std::string>> seen;
    std::erase_if(origins, [&](const Finding& origin) {
        const std::vector<Evidence>& leads = origin.leads;
        return !leads.empty() &&
               !seen.emplace(leads.front().symptom, leads.front().subject, origin.change_at).second;
    });
}

}  // namespace

std::vector<MarkedOp> OriginTracker::add(const PairedStep& step,
                                         std::span<const LayerDistance> distances) {
    begin_step(step);
    at_.distances = distances;

    // Layers are checked where they stood among the ops: later ones may overwrite their buffers.
    OpCounts done{};
    // At level `state`, only a run's first step has found state. After a resume, that step is
    // paired with one that has none.
    std::span state = std::span(step.found_state)
                          .first(step.a->level > Level::state ? step.found_state.size() : 0);
    std::span layers(step.layers);
    const auto check_due = [&](auto& records) {
        for (; !records.empty() && is_due(records.front(), done); records = records.subspan(1)) {
            check_layer(at_, records.front());
        }
    };

    std::vector<MarkedOp> marks;
    for (const OpPair& ops : step.ops) {
        at_.leads.catch_up(done);
        check_due(state);
        check_due(layers);
        at_.leads.begin_op(ops);
        if (ops.a != nullptr && ops.b != nullptr) {
            marks.push_back(follow(ops));
            done = {done[0] + 1, done[1] + 1};
        } else {
            const std::size_t run = ops.a != nullptr ? 0 : 1;
            if (!step.prepares_a_resume(marks.size())) {
                follow_extra_op(at_, run == 0 ? *ops.a : *ops.b, run);
            }
            marks.push_back({run == 0 ? OpMark::only_a : OpMark::only_b});
            ++done[run];
        }
        at_.leads.end_op(ops);
    }
    done.fill(std::numeric_limits<std::size_t>::max());
    at_.leads.catch_up(done);
    check_due(state);
    check_due(layers);
    end_step();
    return marks;
}

void OriginTracker::begin_step(const PairedStep& step) {
    at_.step = &step;
    at_.leads.begin_step(step);
    at_.has_seen_the_end = step.a->is_tail && !step.a->is_cut_short;
    at_.exchanges = StepExchanges(step);
    for (const std::size_t run : {0, 1}) {
        // A number that differed in one step does not explain the next step's arguments, unless it
        // came from the model.
        if (!at_.model_differs) {
            at_.buffers[run].erase(BufferId::host);
        }
        for_each_operand(run == 0 ? *step.a : *step.b, [&](const Operand& operand) {
            if (operand.buffer_is_new) {
                at_.buffers[run].erase(operand.buffer);
            }
        });
    }
}

MarkedOp OriginTracker::follow(const OpPair& ops) {
    const std::string& name = ops.a->name.text();
    at_.born_in_this_op.reset();
    MarkedOp marked;
    if (is_collective(name)) {
        marked = follow_collective(at_, ops);
    } else if (is_read_out(name)) {
        marked = follow_read_out(at_, ops);
    } else if (was_skipped(*ops.a) || was_skipped(*ops.b)) {
        marked = follow_skipped_op(at_, ops);
    } else {
        marked = at_.has_ops() ? follow_paired_op(at_, ops) : follow_batch_without_ops(at_, ops);
    }
    return at_.born_in_this_op ? MarkedOp{OpMark::origin, at_.born_in_this_op->id()} : marked;
}

void OriginTracker::end_step() {
    at_.leads.end_step();
    at_.has_lost_the_trail |= at_.model_differs && !at_.has_ops();
    at_.level_before = at_.step->a->level;
    at_.current_detour.reset();
    at_.step = nullptr;
}

std::vector<FindingId> OriginTracker::harmless() const {
    return at_.has_layers ? at_.ledger.harmless_ids() : std::vector<FindingId>();
}

void OriginTracker::add_to(Report& report, RecordingReport& details, bool is_over) const {
    FindingLedger ledger = at_.ledger;
    if (!at_.has_layers) {
        ledger.confirm_everything();  // With no model to reach, every op's result counts.
    }
    if (!at_.setups.have_read_outs || (is_over && !at_.has_seen_the_end)) {
        ledger.confirm_kernels();
    }
    if (is_over && !at_.has_seen_the_end && ledger.confirmed().empty()) {
        ledger.confirm_surviving_draws();
    }
    report.origins = ledger.confirmed();
    if (!report.origins.empty()) {
        put_detours_last(report.origins);
        drop_repeated_leads(report.origins);
        at_.leads.complete_first(report.origins.front());
    }
    details.harmless = ledger.harmless();
    details.ops_compared = at_.ops_compared;
    if (at_.has_unpaired_layers) {
        report.caveats.push_back({Limit::unpaired_layers});
    }
    if (at_.model_differs) {
        report.verdict = Verdict::diverged;
    } else if (report.origins.empty()) {
        for (const Finding& origin : ledger.read_out()) {
            report.caveats.push_back({.limit = Limit::lone_number, .subject = origin.source});
        }
        if (!at_.has_seen_the_end && !details.harmless.empty()) {
            report.caveats.push_back({Limit::unfinished_differences});
        }
    }
}

}  // namespace twinrun
