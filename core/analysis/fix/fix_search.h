#pragma once

#include <map>

#include "core/analysis/report.h"
#include "core/trace/overview.h"

namespace twinrun {

/// One thing that can be changed at launch: an op's kernel, or some environment variables.
struct Remedy {
    std::string op;
    std::map<std::string, std::string> variables;

    /// As it is typed.
    [[nodiscard]] std::string text() const;

    bool operator==(const Remedy&) const = default;
};

struct Attempt {
    Origin origin;
    Remedy remedy;
    bool worked = true;  ///< Until the origin is seen again.

    bool operator==(const Attempt&) const = default;
};

/// Medians of runs that record nothing else.
struct StepCost {
    double stock_seconds = 0;
    double fixed_seconds = 0;
    std::int64_t steps = 0;  ///< Behind each.
    double noise = 0;        ///< How far two runs of one set-up were apart, relatively.

    bool operator==(const StepCost&) const = default;
};

struct Fix {
    bool is_fixed = false;
    std::int64_t identical_pairs = 0;  ///< In a row, with the remedies that worked.
    bool was_emulated = false;         ///< In any of the pairs.
    std::vector<Attempt> attempts;
    std::optional<StepCost> cost;
    bool was_cut_short = false;
    /// With those that the user had made deterministic already.
    std::string kernels_for_training;

    /// Of the remedies that worked, and so the smallest change that was found.
    [[nodiscard]] std::vector<std::string> ops() const;
    [[nodiscard]] std::map<std::string, std::string> variables() const;

    /// A value for --kernels. Empty if no op needs one.
    [[nodiscard]] std::string kernels() const;

    bool operator==(const Fix&) const = default;
};

/// In whichever steps, and under whichever cause: a remedy that fails can change that. Another
/// switchable part of the same op is another origin.
bool is_same_origin(const Origin& earlier, const Origin& now);

/// Answers a pair of runs that has diverged, with these origins: withdraws the remedies whose
/// origin is still there, and adds one for the first origin. Returns false if none is left to try.
///
/// Only an op that was caught giving two results for the same inputs is ever switched, so no
/// smaller set of ops would do.
bool try_next_remedy(Fix& fix, const std::vector<Origin>& origins,
                     const std::vector<RunOverview>& runs);

}  // namespace twinrun
