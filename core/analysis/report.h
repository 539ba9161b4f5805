#pragma once

// What a comparison of two runs found, as data. The fields' names are those of the JSON report.

#include <variant>

#include "core/analysis/caveat.h"
#include "core/analysis/outputs.h"
#include "core/trace/distance.h"

namespace twinrun {

/// `inconclusive` means that no difference was seen, but a run failed or too little was compared.
TWINRUN_ENUM(Verdict, identical, diverged, inconclusive);

enum class FlipKind : std::uint8_t { relu, max_pool };
constexpr auto names_of(FlipKind /*tag*/) {
    return enum_names("relu", "max-pool");
}

/// Where a rounding difference first made the runs choose differently.
struct Flip {
    TWINRUN_RECORD(Flip);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(FlipKind, kind) = FlipKind::relu;
    TWINRUN_FIELD(std::string, op);
    TWINRUN_FIELD(std::string, module);
    TWINRUN_FIELD(std::string, source);
};

struct SettingDifference {
    TWINRUN_RECORD(SettingDifference);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(std::optional<std::string>, a);
    TWINRUN_FIELD(std::optional<std::string>, b);
    TWINRUN_FIELD(bool, picks_kernels) = false;
};

/// A use of an op that races on a GPU, in a run on a CPU that did not emulate that race.
struct RacingUse {
    TWINRUN_RECORD(RacingUse);
    TWINRUN_FIELD(std::string, op);
    TWINRUN_FIELD(std::string, module);
    TWINRUN_FIELD(std::string, source);
    /// The user's own line, if the source is a library's.
    TWINRUN_FIELD(std::string, caller, .column = "called_from");
};

struct RecordingReport {
    TWINRUN_RECORD(RecordingReport);
    TWINRUN_FIELD(std::int64_t, ops_compared) = 0;
    TWINRUN_FIELD(std::int64_t, tensors_compared) = 0;
    TWINRUN_FIELD(std::vector<Finding>, harmless);
    TWINRUN_FIELD(std::optional<Flip>, first_flip);
    /// Each layer's output and its gradient, in the first step in which one of them differs.
    TWINRUN_FIELD(std::vector<LayerDistance>, layers);
    TWINRUN_FIELD(std::optional<StepIndex>, layers_step);
    TWINRUN_FIELD(std::vector<RacingUse>, would_race);  ///< In the order of their first calls.
    TWINRUN_FIELD(Level, level) = Level::ops;  ///< The coarsest at which a step was compared.
    /// The first step that ended with a global generator in two states.
    TWINRUN_FIELD(std::optional<StepIndex>, generators_part_at);
    bool is_concurrent = false;  ///< A run has ranks, workers or threads, which print in any order.
};

struct CheckpointReport {
    TWINRUN_RECORD(CheckpointReport);
    TWINRUN_FIELD(std::int64_t, tensors_compared) = 0;
    /// All that was read of either. Plain values and whole files have the role `buffer`.
    TWINRUN_FIELD(std::vector<LayerDistance>, tensors, .column = "layers");
};

/// Why a series of a log was not compared.
enum class LeftOut : std::uint8_t {
    time,
    time_left,
    rate,
    memory,
    machine,
    identifier,
    counter,
    constant,
    missing_values,
    not_chosen,
    no_common_step,
    only_in_a,
    only_in_b,
    set_aside_in_a,
    set_aside_in_b
};
constexpr auto names_of(LeftOut /*tag*/) {
    return enum_names("a time", "an estimate of the time left", "a rate", "memory in use",
                      "a reading of the machine", "an identifier", "a counter",
                      "an unlabelled constant, such as a process number", "steps without a value",
                      "not named with --series", "at no common step", "only in run A",
                      "only in run B", "set aside, only in run A", "set aside, only in run B");
}

/// One series of two logs.
struct SeriesComparison {
    TWINRUN_RECORD(SeriesComparison);
    TWINRUN_FIELD(std::string, name_a, .column = "a");  ///< Empty if only log B has it.
    TWINRUN_FIELD(std::string, name_b, .column = "b");  ///< Empty if only log A has it.
    TWINRUN_FIELD(std::optional<LeftOut>, left_out);
    TWINRUN_FIELD(std::int64_t, steps_compared) = 0;
    TWINRUN_FIELD(std::optional<LossDifference>, first_difference);
    TWINRUN_FIELD(std::optional<LossDifference>, largest_difference);
};

TWINRUN_ENUM(ComparedTo, stored_words, decimals, digits, printed_text, float32_bits, all_bits);

/// How closely the values of two logs could be compared.
struct Closeness {
    TWINRUN_RECORD(Closeness);
    TWINRUN_FIELD(ComparedTo, compared_to) = ComparedTo::stored_words;
    TWINRUN_FIELD(std::int32_t, count) = 0;    ///< Of decimals or digits.
    TWINRUN_FIELD(std::string, stored_words);  ///< From a session of format 1.
};

struct LogReport {
    TWINRUN_RECORD(LogReport);
    TWINRUN_FIELD(std::optional<Closeness>, closeness);  ///< Empty if they share no loss.
    /// The last step before the first difference that both logs have. What lies between is unseen.
    TWINRUN_FIELD(std::optional<StepIndex>, last_equal_step);
    /// The loss comes first, and the series that were left out come last.
    TWINRUN_FIELD(std::vector<SeriesComparison>, series);
    /// Of two folders that hold checkpoints beside their logs.
    TWINRUN_FIELD(std::optional<CheckpointReport>, checkpoints);
};

struct Report {
    TWINRUN_RECORD(Report);
    TWINRUN_FIELD(Verdict, verdict) = Verdict::inconclusive;
    TWINRUN_FIELD(bool, emulated) = false;
    TWINRUN_FIELD(bool, interrupted) = false;
    TWINRUN_FIELD(std::int64_t, steps_compared) = 0;
    /// Run A's step number minus run B's, if one run resumes the other.
    TWINRUN_FIELD(StepIndex, step_offset) = 0;
    TWINRUN_FIELD(std::vector<Finding>, origins);  ///< The earliest comes first.
    TWINRUN_FIELD(std::optional<LossDifference>, first_loss_difference);
    TWINRUN_FIELD(std::optional<LossDifference>, largest_loss_difference);
    TWINRUN_FIELD(std::vector<SettingDifference>, environment_differences);
    TWINRUN_FIELD(std::vector<Caveat>, caveats);
    TWINRUN_FIELD(std::vector<OutputComparison>, outputs);  ///< Those that differ come first.
    std::variant<RecordingReport, LogReport, CheckpointReport> details;

    /// An output that differs is the first difference, unless there is an earlier one.
    void add_outputs(std::vector<OutputComparison> compared, StepIndex last_step) {
        outputs = std::move(compared);
        if (verdict != Verdict::diverged && !outputs.empty() && outputs.front().differs) {
            origins = {finding_in_output(outputs.front().name, outputs.front().first, last_step)};
            verdict = Verdict::diverged;
        }
    }

    /// The first caveat of that kind, or null.
    [[nodiscard]] const Caveat* find(Limit limit) const {
        const auto found = std::ranges::find(caveats, limit, &Caveat::limit);
        return found == caveats.end() ? nullptr : &*found;
    }

    // Each of these is null for the other two kinds of comparison.
    [[nodiscard]] auto* recordings() const { return std::get_if<RecordingReport>(&details); }
    [[nodiscard]] auto* logs() const { return std::get_if<LogReport>(&details); }
    [[nodiscard]] auto* checkpoints() const { return std::get_if<CheckpointReport>(&details); }
};

}  // namespace twinrun
