#pragma once

// Compares a run with a trial of the same command that computes in float32. The two have the same
// shapes and nearly the same ops, so their sketches show what the narrow type costs, and where.

#include "core/analysis/finding.h"

namespace twinrun {

struct LossyOp {
    TWINRUN_RECORD(LossyOp);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(std::string, op);
    TWINRUN_FIELD(Site, site, .storage = Storage::flat);
    TWINRUN_FIELD(double, given) = 0;  ///< The relative error of its inputs, and of its result.
    TWINRUN_FIELD(double, result) = 0;
    /// The user's line that cast those inputs to the narrow type, if they were exact until then.
    TWINRUN_FIELD(std::string, cast_at);
    TWINRUN_FIELD(bool, is_from_weights) = false;  ///< Positions and tables are not.
};

struct NarrowRun {
    TWINRUN_RECORD(NarrowRun);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(std::string, dtype);
    TWINRUN_FIELD(double, gap) = 0;  ///< The relative distance of the first forward's last output.
    TWINRUN_FIELD(std::optional<LossyOp>, loses_most);
    /// An op such as argmax that picks something else than it does in float32.
    TWINRUN_FIELD(std::optional<LossyOp>, other_choice);

    /// Whether one op turns the type's usual error into a large one, as the cosine of a rounded
    /// angle does.
    [[nodiscard]] bool has_a_steep_loss() const;

    /// For a steep loss in a table, which the other run shows to be needless.
    [[nodiscard]] Finding finding() const;

    /// Blames that op, if the finding is in its module.
    void explain(Finding& beyond) const;
};

/// A layer, and each run's lines in it whose results are rounded to 16 bits.
struct Roundings {
    TWINRUN_RECORD(Roundings);
    TWINRUN_FIELD(std::string, layer);
    TWINRUN_FIELD(std::vector<std::string>, lines_a);
    TWINRUN_FIELD(std::vector<std::string>, lines_b);
};

/// For two steps with equal batches: the first layer whose output differs in any bit.
std::optional<Roundings> first_rounded_apart(const Step& a, const Step& b);

/// The 16-bit type that the step computes in. Empty if it has none.
std::string narrow_type_of(const Step& step);

/// With `follows_choices`, it reads on until the two choose differently, and else only one step.
NarrowRun measure_precision(RunSource& run, RunSource& trial, bool follows_choices);

}  // namespace twinrun
