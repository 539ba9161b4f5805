#pragma once

// A finding is a place where two runs begin to differ, with what was seen there. Every comparison
// yields findings: of bits, of rounding, of logs and of checkpoints. core/report words them.

#include "core/trace/run.h"

namespace twinrun {

/// The broad class of a finding, which tells the user where to look.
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

TWINRUN_ENUM(Certainty,
             tested,    // A trial changed this one thing, and the difference went.
             observed,  // The recording shows the cause directly.
             unknown);  // The cause is a guess, and the report says "may".

/// What exactly was seen. Each has its words in core/report/wording.
TWINRUN_ENUM(Symptom,
             stored_words,  // An older session has only the sentences.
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
             // A layer's tensor differs, and no recorded op accounts for it.
             layer_values, extra_layer, unrecorded_ops,
             // An entry of two checkpoints differs, or a series of two logs.
             tensor_values, tensor_layout, extra_tensor, logged_text, logged_values, logged_gap,
             // What the runs printed or wrote differs.
             printed_result, saved_result,
             // A NaN or an infinity arises.
             made_nonfinite, nan_from_infinity, wrote_nonfinite, given_nonfinite, nonfinite_layer,
             // A result differs by more than rounding.
             result, missing_op, not_finite, missing_gradient, scaled, scaled_loss, other_weights,
             other_inputs, random_draws, settings, other_arguments, other_indices, other_mask,
             other_ops, other_context, took_padding, other_choices, lost_context, lost_precision,
             other_tokens,
             // The rest is seen in events, outside any op. A generator is in different states.
             never_seeded, no_seed, other_seed, seeded_in_one, drawn_apart,
             // A draw should not happen, or happens in another way.
             dropout_in_eval, left_in_training, recomputation, compiler_stream,
             // The data differs.
             listing_order, listing_contents, set_order, other_file, arrival_order, loader_settings,
             other_samples, sample_values,
             // The model runs in another way.
             other_mode, missed_keys, not_loaded, autocast_cache, autocast_settings,
             compiled_in_one, data_parallel_settings, rebuilt_buckets,
             // A kernel inside a compiled graph differs.
             atomic_kernel, other_kernel, generated_kernel, before_kernel,
             // Training has reached another point in each run.
             schedule, optimizer_settings, loss_scale, counters, swapped_state, lost_generator,
             lost_optimizer_state, lost_position, lost_otherwise, lost_attributes,
             // Further inputs. python/twinrun/inputs knows all kinds of inputs by these names.
             clock_value, entropy_value, temporary_name, process_id, object_address, string_hash,
             hash_seed, task_order, result_order, assigned_value);

/// The phase `forward` covers all that is outside the backward and the optimizer. This tells such
/// ops apart when they belong to no module.
TWINRUN_ENUM(Stage, in_phase, before_forward, after_backward, after_last_step);

/// What two logs show about the steps before their first difference.
TWINRUN_ENUM(LogHistory, equal, starts_late, differs_at_once, rounded, has_gap,
             only_first_is_equal);

struct ValueDifference {
    TWINRUN_RECORD(ValueDifference);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(std::string, a);
    TWINRUN_FIELD(std::string, b);
};

struct LossDifference {
    TWINRUN_RECORD(LossDifference);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(double, absolute, .column = "abs") = 0;  ///< Infinite if only one is finite.
    TWINRUN_FIELD(std::optional<std::uint64_t>, ulps);
};

/// A tensor that is further apart than rounding explains.
struct Excess {
    TWINRUN_RECORD(Excess);
    TWINRUN_FIELD(std::string, layer);  ///< As run A names it.
    TWINRUN_FIELD(Role, role) = Role::output;
    TWINRUN_FIELD(double, distance) = 0;  ///< Relative, as is the floor.
    TWINRUN_FIELD(double, floor) = 0;
    TWINRUN_FIELD(std::optional<double>, factor);  ///< If run B's tensor is a multiple of run A's.
    TWINRUN_FIELD(std::string, weight);            ///< A weight that differs from the start.
    TWINRUN_FIELD(Side, run) = Side::b;            ///< The run that has the finding's op and line.
    /// The op was picked by sketches of every op's result, and not by the ops' names alone.
    TWINRUN_FIELD(bool, narrowed) = false;
    TWINRUN_FIELD(bool, is_input) = false;  ///< The tensor is what `layer` is given.
};

/// How run B's values follow from run A's. The last two vary along one axis of a matrix.
TWINRUN_ENUM(Relation, none, offset, factor, shift, permutation, offset_by_feature, factor_by_row);

/// The line that last wrote a weight or an index.
struct Writer {
    TWINRUN_RECORD(Writer);
    TWINRUN_FIELD(std::string, subject);
    TWINRUN_FIELD(Side, run) = Side::b;
    TWINRUN_FIELD(std::string, line);
    TWINRUN_FIELD(std::string, users_line);  ///< The same, unless that is a library's.
    TWINRUN_FIELD(bool, is_caller) = false;  ///< The line only calls the one that writes.
};

/// One of the user's lines on the way to an input.
struct UsersCall {
    TWINRUN_RECORD(UsersCall);
    TWINRUN_FIELD(std::string, line);
    TWINRUN_FIELD(std::string, function);  ///< The one that it calls.
};

/// A seed that the program sets.
struct Seed {
    TWINRUN_RECORD(Seed);
    TWINRUN_FIELD(std::string, module);  ///< "torch", "random" or "numpy.random".
    TWINRUN_FIELD(std::string, line);
    TWINRUN_FIELD(bool, is_global) = true;
    /// If it was set in the parent of the recorded process: the line that started that process.
    TWINRUN_FIELD(std::string, launched_at);
};

/// A symptom, with those details that apply to it.
struct Evidence {
    TWINRUN_RECORD(Evidence);
    TWINRUN_FIELD(Symptom, symptom) = Symptom::stored_words;
    TWINRUN_FIELD(std::optional<Side>, only_in);

    // Seen at an op, a layer or a checkpoint's entry.
    TWINRUN_FIELD(Stage, stage) = Stage::in_phase;
    TWINRUN_FIELD(std::optional<Side>, resumed);  ///< The run that went on from a checkpoint.
    TWINRUN_FIELD(KernelChoice, kernel_a);
    TWINRUN_FIELD(KernelChoice, kernel_b);
    TWINRUN_FIELD(bool, strides_differ) = false;
    TWINRUN_FIELD(Role, role) = Role::output;
    TWINRUN_FIELD(Finiteness, finiteness) = Finiteness::finite;
    /// The infinity behind a NaN was written on purpose, as a mask's is.
    TWINRUN_FIELD(bool, was_written) = false;
    TWINRUN_FIELD(std::vector<std::string>, settings);  ///< Those that differ and may be to blame.
    TWINRUN_FIELD(std::string, a);                      ///< Each run's layout, or short value.
    TWINRUN_FIELD(std::string, b);
    TWINRUN_FIELD(Excess, excess);
    TWINRUN_FIELD(std::string, output);  ///< The file, whose key or line is the `subject`.

    // Seen by grafting. A relation is that of the `subject`, or else of the excess's tensor.
    TWINRUN_FIELD(Relation, relation) = Relation::none;
    TWINRUN_FIELD(double, amount) = 0;
    TWINRUN_FIELD(std::vector<Writer>, writers);

    // Seen in an event.
    TWINRUN_FIELD(std::string, call);  ///< The function, class or kernel.
    /// The module that seeds a global generator, as in "numpy.random", or a sample's index.
    TWINRUN_FIELD(std::string, subject);
    TWINRUN_FIELD(std::string, line);    ///< The user's own line. Empty if it is the op's line.
    TWINRUN_FIELD(std::string, source);  ///< The library's line, if the user's only calls it.
    /// The first line that drew from the generator, the lines that a kernel was fused from, or all
    /// of run B's that may hold an error where two versions are written differently.
    TWINRUN_FIELD(std::vector<std::string>, other_lines);
    TWINRUN_FIELD(std::vector<std::string>, missing_keys);
    TWINRUN_FIELD(std::vector<std::string>, unexpected_keys);
    TWINRUN_FIELD(std::vector<ValueDifference>, values);
    TWINRUN_FIELD(std::vector<UsersCall>, calls);  ///< Those that lead to `line`, innermost first.
    TWINRUN_FIELD(std::string, seed_by);  ///< The call by which a library's generator takes a seed.
    TWINRUN_FIELD(std::string, restored_at);    ///< Where the program does restore this state.
    TWINRUN_FIELD(std::string, copy_saved_at);  ///< Where it saves a copy, and not the live object.

    // Seen in logs.
    TWINRUN_FIELD(std::string, series);
    TWINRUN_FIELD(LossDifference, gap);
    TWINRUN_FIELD(LogHistory, history) = LogHistory::equal;
    TWINRUN_FIELD(StepIndex, last_equal_step) = 0;
    TWINRUN_FIELD(bool, sample_indices_agree) = false;

    // An older session's sentences, where its facts are too few to word them anew.
    TWINRUN_FIELD(std::string, stored_clause);
    TWINRUN_FIELD(std::string, stored_advice);

    [[nodiscard]] bool is(std::initializer_list<Symptom> any) const {
        return std::ranges::count(any, symptom) > 0;
    }

    /// Such evidence says which sample differs, and not why.
    [[nodiscard]] bool names_a_sample() const {
        return is({Symptom::sample_values, Symptom::other_samples});
    }
};

struct Finding {
    TWINRUN_RECORD(Finding);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(std::optional<Phase>, phase);  ///< Logs and checkpoints have none.
    TWINRUN_FIELD(std::string, op);              ///< Empty if no op made the difference.
    TWINRUN_FIELD(std::string, module);
    TWINRUN_FIELD(std::string, source);
    /// The user's own line, if the source is a library's.
    TWINRUN_FIELD(std::string, caller, .column = "called_from");
    TWINRUN_FIELD(Rank, rank) = no_rank;
    TWINRUN_FIELD(Cause, cause) = Cause::unknown;
    TWINRUN_FIELD(Certainty, certainty) = Certainty::unknown;
    TWINRUN_FIELD(std::optional<std::int64_t>, contested_cells);  ///< For a write race.
    /// The op to set to `deterministic`, if that may remove the difference.
    TWINRUN_FIELD(std::string, kernel_switch, .column = "switch");
    TWINRUN_FIELD(Evidence, evidence, .column = "facts");  ///< What was seen at this place.
    /// The user's line that the first lead names, or else the one that called the op.
    TWINRUN_FIELD(std::string, change_at);
    TWINRUN_FIELD(std::vector<ValueDifference>, values);  ///< Those of all the evidence.
    /// Evidence from earlier events that can explain the finding. The likeliest comes first.
    TWINRUN_FIELD(std::vector<Evidence>, leads);
    /// What else a resumed run has lost. Only the first finding lists it.
    TWINRUN_FIELD(std::vector<Evidence>, not_restored);
    TWINRUN_FIELD(Level, level) = Level::ops;  ///< At which its step was compared.
    /// The line of the op that last wrote the tensor which differs here.
    TWINRUN_FIELD(std::string, last_written_at);
    /// What the other run does there. Beyond rounding, that is run A, and otherwise run B.
    TWINRUN_FIELD(std::string, twin_op);
    TWINRUN_FIELD(std::string, twin_source);
    TWINRUN_FIELD(std::optional<Side>, twin_run);
    // Only the first finding has the rest.
    TWINRUN_FIELD(std::vector<Seed>, seeds);
    /// Clocks and the like that differed before it. Nothing links them to it without a trial.
    TWINRUN_FIELD(std::vector<Evidence>, untested_inputs);
    /// Trials were given run A's inputs, and the difference stayed.
    TWINRUN_FIELD(bool, inputs_are_ruled_out) = false;

    /// Takes the op's name and its place in the program.
    void place_at(const OpRecord& record) {
        op = record.name.text();
        module = record.site.module.text();
        source = record.site.source.text();
        caller = record.site.caller.text();
        change_at = users_line();
    }

    /// Takes the other run's op, or forgets it if that is null.
    void place_twin_at(const OpRecord* record, Side side) {
        twin_op = record != nullptr ? record->name.text() : "";
        twin_source = record != nullptr ? record->site.source.text() : "";
        twin_run = record != nullptr ? std::optional(side) : std::nullopt;
    }

    [[nodiscard]] const std::string& users_line() const { return caller.empty() ? source : caller; }

    /// The run whose op and line these are.
    [[nodiscard]] Side run() const {
        if (twin_run) {
            return other_than(*twin_run);
        }
        return is_beyond_rounding() ? evidence.excess.run : evidence.only_in.value_or(Side::a);
    }

    [[nodiscard]] bool is_beyond_rounding() const { return evidence.excess != Excess(); }

    [[nodiscard]] bool is_in_an_output() const { return !evidence.output.empty(); }
    [[nodiscard]] bool is_nonfinite() const { return evidence.finiteness != Finiteness::finite; }

    /// Whether an op gave two results for the same inputs.
    [[nodiscard]] bool is_in_a_kernel() const {
        return (cause == Cause::environment && evidence.symptom != Symptom::other_layout) ||
               cause == Cause::write_race || cause == Cause::accumulation_order ||
               (cause == Cause::unknown && !op.empty());
    }
};

}  // namespace twinrun
