#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/trace/distance.h"

namespace twinrun {

enum class Verdict : std::uint8_t {
    identical,
    diverged,
    inconclusive  ///< No difference was seen, but a run failed or too little could be compared.
};
constexpr auto names_of(Verdict /*tag*/) {
    return enum_names("identical", "diverged", "inconclusive");
}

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

/// A place where a difference is born, as against inherited.
struct Origin {
    StepIndex step = 0;
    Phase phase = Phase::setup;
    std::string op;  ///< Empty if no op made the difference.
    std::string module;
    std::string source;
    Cause cause = Cause::unknown;
    std::string evidence;  ///< A clause, such as "same inputs, different result".
    std::string advice;
    std::int64_t contested_cells = 0;  ///< For a write race.
    std::string caller;                ///< The user's own line, if the source is a library's.
    Rank rank = no_rank;
    std::string kernel_switch;  ///< What to set to `deterministic`, if that may remove it.

    bool operator==(const Origin&) const = default;
};

/// Whether an op gave two results for the same inputs.
inline bool is_in_a_kernel(const Origin& origin) {
    return origin.cause == Cause::environment || origin.cause == Cause::write_race ||
           origin.cause == Cause::accumulation_order ||
           (origin.cause == Cause::unknown && !origin.op.empty());
}

/// Where a rounding difference first made the runs choose differently.
struct Flip {
    StepIndex step = 0;
    std::string op;
    std::string module;
    std::string source;
    bool is_pooling = false;  ///< As against a ReLU.

    bool operator==(const Flip&) const = default;
};

struct LossDifference {
    StepIndex step = 0;
    double absolute = 0;  ///< Infinite if only one loss is finite.
    std::optional<std::uint64_t> ulps;

    bool operator==(const LossDifference&) const = default;
};

struct SettingDifference {
    std::string name;
    std::optional<std::string> a;
    std::optional<std::string> b;
    bool picks_kernels = false;

    bool operator==(const SettingDifference&) const = default;
};

/// One series of two logs.
struct SeriesComparison {
    std::string name_a;    ///< Empty if only log B has it.
    std::string name_b;    ///< Empty if only log A has it.
    std::string left_out;  ///< Why it was not compared, as in "a time". Empty if it was.
    std::int64_t steps_compared = 0;
    std::optional<LossDifference> first_difference;
    std::optional<LossDifference> largest_difference;

    bool operator==(const SeriesComparison&) const = default;
};

/// What only a comparison of logs has.
struct LogReport {
    std::vector<SeriesComparison> series;  ///< The loss first, and those left out last.
    /// How closely the loss was compared, as in "to the 4 decimals printed" or "in every bit".
    std::string precision;
    /// The last step before the first difference that both logs have. What lies between is unseen.
    std::optional<StepIndex> last_equal_step;

    bool operator==(const LogReport&) const = default;
};

struct Report {
    Verdict verdict = Verdict::inconclusive;
    bool emulated = false;
    bool interrupted = false;
    std::int64_t steps_compared = 0;
    std::int64_t ops_compared = 0;
    std::int64_t tensors_compared = 0;
    std::vector<Origin> origins;  ///< Earliest first: the first difference leads the list.
    std::vector<Origin> harmless;
    std::optional<LossDifference> first_loss_difference;
    std::optional<LossDifference> largest_loss_difference;
    std::vector<SettingDifference> environment_differences;
    std::vector<std::string> not_observed;
    /// Each layer's output and its gradient, in the first step in which one of them differs.
    std::vector<LayerDistance> layers;
    StepIndex layers_step = 0;
    StepIndex step_offset = 0;  ///< Run A's step minus its twin's, if one run resumes the other.
    std::optional<Flip> first_flip;
    std::optional<LogReport> logs;

    bool operator==(const Report&) const = default;
};

}  // namespace twinrun
