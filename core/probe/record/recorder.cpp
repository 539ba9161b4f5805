#include "core/probe/record/recorder.h"

#include <utility>

#include "core/probe/read/devices.h"
#include "core/probe/tap/op_scope.h"
#include "core/trace/levels.h"
#include "core/trace/ranks.h"

namespace twinrun::probe {

Recorder::Recorder(const ProbeSettings& settings, SiteTracker::SourceFinder find_source)
    : plan(settings),
      step{.sites = SiteTracker(find_source), .finest_level = plan.finest_level()},
      most_steps_(settings.steps),
      base_journal_(settings.journal) {
    step.follow(plan.for_step(0, 0));
}

void Recorder::write(const auto& record) {
    if (journal_) {
        journal_->write(record);
    }
}

void Recorder::open(const std::filesystem::path& journal, const RunInfo& info) {
    const std::scoped_lock lock(step.mutex);
    info_ = info;
    journal_.emplace(journal).write(info);
}

void Recorder::mark_possible_end(std::span<const StateTensor> state) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    const std::size_t layers_before_state = step.pending.layers.size();
    record_final_state(step, state);
    step.pending.mark_possible_end(layers_before_state);
    const StepPlan next = plan.for_step(index_ + 1, journal_ ? journal_->tensor_bytes() : 0);
    step.record_at_least(next.level);
    step.plan.is_brief &= next.is_brief;
}

void Recorder::cut_at_mark() {
    const std::scoped_lock lock(step.mutex);
    step.pending.cut_at_mark(next_step_);
}

void Recorder::restart_count() {
    const std::scoped_lock lock(step.mutex);
    counted_from_ = index_;
}

bool Recorder::end_step(std::span<const StateTensor> state, HostGenerators generators) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    record_final_state(step, state);
    Step closed = close_step(false);
    closed.torch_generators = state_of_default_generators(step.reader.device());
    closed.python_generator = generators.python;
    closed.numpy_generator = generators.numpy;
    closed.seconds = step.plan.level ? 0 : seconds_since_last_step(state);
    write(closed);
    if (has_large_model(closed)) {
        plan.note_large_model();
    }
    step.follow(plan.for_step(index_, journal_ ? journal_->tensor_bytes() : 0));
    return has_made_its_steps();
}

void Recorder::finish(std::span<const StateTensor> state) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    if (step.is_on.exchange(false)) {
        step.record_at_least(step.finest_level ? std::optional(Level::layers) : std::nullopt);
        const bool is_cut_short = has_made_its_steps();
        step.plan.is_brief = false;
        if (is_cut_short) {
            step.pending = {};  // It belongs to a step that is not wanted.
            step.plan.tensor_bytes = 0;
        }
        record_final_state(step, state);
        // Even an empty tail is written, because the other run's may have ops to be compared.
        Step tail = close_step(true);
        tail.is_cut_short = is_cut_short;
        write(tail);
        write(RunEnd{});
    }
}

double Recorder::seconds_since_last_step(std::span<const StateTensor> state) {
    if (!state.empty()) {
        wait_for(state.front().tensor.device());  // Or it would time how fast kernels are queued.
    }
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - std::exchange(step_began_, now)).count();
}

Step Recorder::close_step(bool is_tail) {
    PendingStep pending = std::exchange(step.pending, std::exchange(next_step_, {}));
    step.reader.finish_step();
    step.sites.finish_step();
    if (const Symbol copying = step.reader.note_on_copying(); !copying.empty()) {
        pending.note(copying);
    }
    if (step.reader.gpus().has_skipped_a_check()) {
        static const Symbol unchecked(
            "Some layers' outputs were compared as their last op left them, without what a kernel "
            "outside PyTorch's dispatcher may have written since.");
        pending.note(unchecked);
    }
    const Rank rank = info_.ranks.empty() ? no_rank : info_.ranks.front();
    Step closed = std::move(pending).finish(rank);
    closed.index = index_++;
    closed.is_tail = is_tail;
    if (step.kept_op) {
        step.kept_op->write(base_journal_, rank);
    }
    coarsen(closed, plan.for_step(closed.index, 0).level.value_or(Level::ops));
    closed.may_be_emulated = closed.level < Level::ops && plan.emulates();
    if (rank != no_rank) {
        put_on_rank(closed, rank, info_.world_size);
    }
    return closed;
}

}  // namespace twinrun::probe
