#pragma once

#include "core/trace/run.h"

namespace twinrun {

/// Why a verdict covers less than the whole of both runs. core/report has a sentence for each.
TWINRUN_ENUM(Limit,
             // A sentence that the probe, a log's reader or a session of format 1 has stored.
             stored_note, note_on_run, note_on_both_runs,
             // Of recordings.
             missing_ranks, run_stopped, run_failed, before_resuming, extra_steps, unmeasured_steps,
             unpaired_tail, unpaired_layers, side_threads, no_deterministic_kernel, unread_tensors,
             inherited_file, resumed_from_twin, lone_number, unfinished_differences, only_state,
             only_layers, no_loss_at_level, little_compared, did_not_resume, not_portable,
             ended_sooner,
             // Of checkpoints.
             renamed_tensors, unread_object, unread_checkpoints,
             // Of logs.
             only_logged_numbers, counted_steps, renumbered_steps, shifted_steps, no_common_loss,
             no_common_step, rounded_loss, sparse_loss, undecided_loss, unpaired_loss, missing_loss,
             replaced_end, unpaired_series, no_named_loss);

/// A limit, with those details that apply to it.
struct Caveat {
    TWINRUN_RECORD(Caveat);
    TWINRUN_FIELD(Limit, limit) = Limit::stored_note;
    TWINRUN_FIELD(std::optional<Side>, run);
    TWINRUN_FIELD(std::int64_t, count) = 0;
    TWINRUN_FIELD(std::string, subject);  ///< An op, a kind of tensor, a series or a stored note.
    TWINRUN_FIELD(std::string, twin);     ///< The subject's name in run B.
    TWINRUN_FIELD(std::int64_t, total) = 0;
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(StepIndex, last_step) = 0;

    auto operator<=>(const Caveat&) const = default;
};

}  // namespace twinrun
