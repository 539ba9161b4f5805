#pragma once

#include "core/analysis/fix/remedy.h"
#include "core/analysis/report.h"

namespace twinrun {

struct Attempt {
    TWINRUN_RECORD(Attempt);
    TWINRUN_FIELD(Finding, origin);
    TWINRUN_FIELD(Remedy, remedy, .storage = Storage::flat);
    TWINRUN_FIELD(bool, worked) = true;  ///< Becomes false if the origin is seen again.
    // Either of these is another reason why it is not a part of the fix.
    TWINRUN_FIELD(bool, broke_the_run) = false;
    TWINRUN_FIELD(bool, was_unneeded, .column = "unneeded") = false;
};

/// Median step times, from runs that record nothing else.
struct StepCost {
    TWINRUN_RECORD(StepCost);
    TWINRUN_FIELD(double, stock_seconds) = 0;
    TWINRUN_FIELD(double, fixed_seconds) = 0;
    TWINRUN_FIELD(std::int64_t, steps) = 0;  ///< How many steps each median is taken over.
    TWINRUN_FIELD(double, noise) = 0;        ///< The relative gap between two runs of one set-up.
};

struct Fix {
    TWINRUN_RECORD(Fix);
    TWINRUN_FIELD(bool, is_fixed, .column = "fixed") = false;
    /// How many pairs in a row were identical with the remedies that worked.
    TWINRUN_FIELD(std::int64_t, identical_pairs) = 0;
    TWINRUN_FIELD(bool, was_emulated, .column = "emulated") = false;  ///< In any of the pairs.
    TWINRUN_FIELD(std::vector<Attempt>, attempts);
    TWINRUN_FIELD(std::optional<StepCost>, cost, .column = "step_time");
    TWINRUN_FIELD(bool, was_cut_short, .column = "cut_short") = false;
    /// The kernels that the fix switches, and those that the user had made deterministic already.
    TWINRUN_FIELD(std::string, kernels_for_training);

    // Of the remedies that worked: the smallest change that was found.
    [[nodiscard]] std::vector<std::string> ops() const;
    [[nodiscard]] Environment variables() const;
    [[nodiscard]] std::vector<Edit> edits() const;
    [[nodiscard]] bool is_portable() const;

    /// Whether a step may take longer with the fix. A seed or a sorted listing costs nothing.
    [[nodiscard]] bool may_cost_time() const;

    /// A value for --kernels. Empty if no op needs one.
    [[nodiscard]] std::string kernels() const;
};

/// Ignores the step and the cause, since a remedy that fails can change both. Another switchable
/// part of the same op is another origin, and so is another event behind it.
bool is_same_origin(const Finding& earlier, const Finding& now);

/// Answers a pair of runs that has diverged, with these origins: withdraws the remedies whose
/// origin is still there, and adds the next option for the first origin. Returns how many remedies
/// that has, which is 0 if none is left to try.
std::size_t try_next_remedy(Fix& fix, const std::vector<Finding>& origins,
                            const std::vector<RunOverview>& runs);

/// Whether the fix might hold without that attempt. Each attempt answered a real difference, so it
/// is unneeded only if another covers it: one that was tried together with it, or a later one that
/// acts on more than one op, such as a single thread.
bool may_be_unneeded(const Fix& fix, std::size_t attempt);

}  // namespace twinrun
