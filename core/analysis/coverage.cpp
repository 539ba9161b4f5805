#include "core/analysis/coverage.h"

#include "core/analysis/events/event_values.h"

namespace twinrun {

Coverage::Coverage(const RunInfo& a, const RunInfo& b)
    : planned_steps_{a.planned_steps, b.planned_steps},
      b_follows_a_(b.follows_its_twin),
      is_concurrent_(a.world_size > 1 || b.world_size > 1) {
    for (const auto& [side, run] : {std::pair(Side::a, &a), {Side::b, &b}}) {
        if (const auto ranks = std::ssize(run->ranks); ranks > 0 && ranks < run->world_size) {
            caveats_.insert({.limit = Limit::missing_ranks,
                             .run = side,
                             .count = ranks,
                             .total = run->world_size});
        }
    }
}

bool Coverage::add(const std::optional<Step>& a, const std::optional<Step>& b) {
    steps_[0] += a && !a->is_tail ? 1 : 0;
    steps_[1] += b && !b->is_tail ? 1 : 0;
    for (const std::optional<Step>* step : {&a, &b}) {
        if (*step) {
            note_races(**step);
        }
    }
    for (const Symbol file : b ? b->inherited_files : std::vector<Symbol>()) {
        caveats_.insert({.limit = Limit::inherited_file, .subject = file.text()});
    }
    if (a && b && a->is_tail == b->is_tail && a->is_cut_short == b->is_cut_short) {
        note_blind_spots(*a);
        note_blind_spots(*b);
        steps_at_level_[a->level] += a->is_tail ? 0 : 1;
        return true;
    }
    if ((a && a->is_tail && !a->is_cut_short) || (b && b->is_tail && !b->is_cut_short)) {
        caveats_.insert({Limit::unpaired_tail});
    }
    return false;
}

void Coverage::note_blind_spots(const Step& step) {
    for_each_operand(step, [&](const Operand& operand) {
        if (operand.hash == Hash::unread) {
            caveats_.insert({.limit = Limit::unread_tensors, .subject = operand.layout.text()});
        }
    });
    for (const OpRecord& op : step.ops) {
        if (op.kernel.delegation == Delegation::pytorch_has_none) {
            caveats_.insert({.limit = Limit::no_deterministic_kernel, .subject = op.name.text()});
        }
    }
    if (!step.ops.empty() && step.ops.front().on_side_thread) {
        caveats_.insert({Limit::side_threads});
        is_concurrent_ = true;
    }
    is_concurrent_ |= std::ranges::any_of(step.events, [](const Event& event) {
        return event.kind == EventKind::loader && LoaderValues(event).has_workers;
    });
    for (const Event& event : step.events) {
        if (event.kind == EventKind::unportable_op) {
            const Symbol line = event.site.users_line();
            caveats_.insert(
                {.limit = Limit::not_portable,
                 .subject = event.subject.text() + (line.empty() ? "" : " at " + line.text())});
        }
    }
    for (const Symbol note : step.notes) {
        caveats_.insert({.limit = Limit::stored_note, .subject = note.text()});
    }
}

void Coverage::note_races(const Step& step) {
    for (const OpRecord& op : step.ops) {
        const auto& [module, source, caller] = op.site;
        if (!op.would_race.empty() &&
            known_races_
                .insert({op.would_race.digest(), module.digest(), source.digest(), caller.digest()})
                .second) {
            would_race_.push_back(
                {op.would_race.text(), module.text(), source.text(), caller.text()});
        }
    }
}

bool Coverage::ended_by_itself(std::size_t run, const RunEnd& end) const {
    return end.ending == Ending::completed &&
           (planned_steps_.at(run) == 0 || steps_.at(run) < planned_steps_.at(run));
}

void Coverage::add_caveats(const std::array<RunEnd, 2>& endings, Report& report) const {
    if (b_follows_a_ && report.step_offset != 0) {
        report.caveats.push_back({Limit::resumed_from_twin});
    }
    for (const std::size_t run : {0, 1}) {
        const Ending ending = endings[run].ending;
        const std::string& message = endings[run].message;
        const Side side = side_of(run);
        if (ending != Ending::completed) {
            report.caveats.push_back(
                {ending == Ending::stopped ? Limit::run_stopped : Limit::run_failed, side,
                 steps_[run], message});
        } else if (!message.empty()) {
            report.caveats.push_back(
                {.limit = Limit::note_on_run, .run = side, .subject = message});
        }
        const auto before =
            std::max<StepIndex>(0, run == 0 ? report.step_offset : -report.step_offset);
        if (before > 0) {
            report.caveats.push_back({Limit::before_resuming, side, before});
        }
        if (const std::int64_t extra = steps_[run] - before - report.steps_compared; extra > 0) {
            report.caveats.push_back({Limit::extra_steps, side, extra});
        }
    }
    for (const auto& [level, steps] : steps_at_level_) {
        if (level < Level::ops) {
            report.caveats.push_back(
                {.limit = level == Level::state ? Limit::only_state : Limit::only_layers,
                 .count = steps});
        }
    }
    report.caveats.insert(report.caveats.end(), caveats_.begin(), caveats_.end());
}

}  // namespace twinrun
