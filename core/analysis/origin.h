#pragma once

// Where a difference is born, and what was seen there. core/report puts this into words.

#include "core/analysis/leads/lead.h"

namespace twinrun {

enum class Cause : std::uint8_t {
    uninitialized_memory,
    random_state,
    state,
    data,
    environment,
    write_race,
    accumulation_order,
    control_flow,
    unknown
};
constexpr auto names_of(Cause /*tag*/) {
    return enum_names("uninitialized-memory", "random-state", "state", "data", "environment",
                      "write-race", "accumulation-order", "control-flow", "unknown");
}

TWINRUN_ENUM(Symptom,
             stored_words,  // Sessions of format 1 kept only sentences.
             // An op gave two results for the same inputs.
             unexplained_result, unread_inputs, other_setup, compiled_result, triton_result,
             cudnn_benchmark, contested_cells, reordered_sum, unconfirmed_inputs, rounded_result,
             // What went into an op differs.
             generator_state, unwritten_memory, changed_outside_ops, outside_input, reordered_input,
             reordered_tensors, hyper_parameters, arguments, other_layout,
             // A collective's result differs.
             collective_setup, collective_result,
             // One run did more than the other.
             extra_draw, extra_op, extra_steps,
             // A layer or a checkpoint's tensor differs, and no op accounts for it.
             layer_values, extra_layer, tensor_values, tensor_layout, extra_tensor,
             // A series of two logs differs.
             logged_text, logged_values, logged_gap,
             // A tensor differs in a step that was recorded without its ops.
             unrecorded_ops);

TWINRUN_ENUM(HostGenerator, none, python, numpy);

/// For an op of the forward phase outside any module, which need not be a part of the forward.
TWINRUN_ENUM(Stage, in_phase, before_forward, after_backward, after_last_step);

/// What the steps that two logs have before their first difference say about it.
TWINRUN_ENUM(LogHistory, equal, starts_late, differs_at_once, rounded, has_gap,
             only_first_is_equal);

struct LossDifference {
    TWINRUN_RECORD(LossDifference);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(double, absolute, .column = "abs") = 0;  ///< Infinite if only one is finite.
    TWINRUN_FIELD(std::optional<std::uint64_t>, ulps);
};

/// A symptom, with those details that apply to it.
struct Evidence {
    TWINRUN_RECORD(Evidence);
    TWINRUN_FIELD(Symptom, symptom) = Symptom::stored_words;
    TWINRUN_FIELD(std::optional<Side>, only_in);
    TWINRUN_FIELD(Stage, stage) = Stage::in_phase;
    TWINRUN_FIELD(std::optional<Side>, resumed);  ///< The run that went on from a checkpoint.
    TWINRUN_FIELD(KernelChoice, kernel_a);
    TWINRUN_FIELD(KernelChoice, kernel_b);
    TWINRUN_FIELD(bool, strides_differ) = false;
    TWINRUN_FIELD(std::vector<std::string>, settings);  ///< Those that differ and may be to blame.
    /// A global generator that the step drew from, and that ended the step in different states.
    TWINRUN_FIELD(HostGenerator, generator) = HostGenerator::none;
    TWINRUN_FIELD(Role, role) = Role::output;
    TWINRUN_FIELD(std::string, a);  ///< Each run's layout, or logged value.
    TWINRUN_FIELD(std::string, b);

    TWINRUN_FIELD(std::string, series);
    TWINRUN_FIELD(LossDifference, gap);
    TWINRUN_FIELD(LogHistory, history) = LogHistory::equal;
    TWINRUN_FIELD(StepIndex, last_equal_step) = 0;
    TWINRUN_FIELD(bool, sample_indices_agree) = false;

    TWINRUN_FIELD(std::string, stored_clause);
    TWINRUN_FIELD(std::string, stored_advice);
};

/// A place where a difference arises, and is not merely inherited from an input.
struct Origin {
    TWINRUN_RECORD(Origin);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(std::optional<Phase>, phase);  ///< Logs and checkpoints have none.
    TWINRUN_FIELD(std::string, op);              ///< Empty if no op made the difference.
    TWINRUN_FIELD(std::string, module);
    TWINRUN_FIELD(std::string, source);
    /// The user's own line, if the source is a library's.
    TWINRUN_FIELD(std::string, caller, .column = "called_from");
    TWINRUN_FIELD(Rank, rank) = no_rank;
    TWINRUN_FIELD(Cause, cause) = Cause::unknown;
    TWINRUN_FIELD(std::optional<std::int64_t>, contested_cells);  ///< For a write race.
    /// The op to set to `deterministic`, if that may remove the difference.
    TWINRUN_FIELD(std::string, kernel_switch, .column = "switch");
    TWINRUN_FIELD(Evidence, evidence, .column = "facts");
    /// The user's line that the first lead names, or else the one that called the op.
    TWINRUN_FIELD(std::string, change_at);
    TWINRUN_FIELD(std::vector<ValueDifference>, values);  ///< Those of all leads below.
    TWINRUN_FIELD(std::vector<Lead>, leads);              ///< The likeliest comes first.
    /// What else a resumed run has lost. Only the first origin lists it.
    TWINRUN_FIELD(std::vector<Lead>, not_restored);
    TWINRUN_FIELD(Level, level) = Level::ops;  ///< At which its step was compared.
};

/// Whether an op gave two results for the same inputs.
inline bool is_in_a_kernel(const Origin& origin) {
    return (origin.cause == Cause::environment &&
            origin.evidence.symptom != Symptom::other_layout) ||
           origin.cause == Cause::write_race || origin.cause == Cause::accumulation_order ||
           (origin.cause == Cause::unknown && !origin.op.empty());
}

}  // namespace twinrun
