#pragma once

// What a comparison of two runs' printed text and written files found.

#include "core/analysis/finding.h"

namespace twinrun {

/// Stands for the printed text among the names of files.
constexpr std::string_view printed_output = "(printed)";

struct OutputPlace {
    TWINRUN_RECORD(OutputPlace);
    TWINRUN_FIELD(std::string, where);  ///< A key or a line's number. Empty for a file's bytes.
    TWINRUN_FIELD(std::string, a);      ///< Each run's line or value, if it can be shown.
    TWINRUN_FIELD(std::string, b);
    TWINRUN_FIELD(std::optional<Side>, only_in);
};

struct OutputGap {
    TWINRUN_RECORD(OutputGap);
    TWINRUN_FIELD(OutputPlace, place, .storage = Storage::flat);
    TWINRUN_FIELD(double, distance) = 0;  ///< Relative.
};

struct OutputComparison {
    TWINRUN_RECORD(OutputComparison);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(bool, differs) = false;
    TWINRUN_FIELD(OutputPlace, first, .storage = Storage::flat);
    /// Where its numbers are furthest apart. This is what rounding would have to explain.
    TWINRUN_FIELD(std::optional<OutputGap>, largest_gap);

    /// Only the first call counts.
    void note(OutputPlace place);
    void note_gap(OutputPlace place, double distance);
};

/// For a difference at that place of an output, in runs whose last step is `step`.
Finding finding_in_output(const std::string& name, const OutputPlace& place, StepIndex step);

}  // namespace twinrun
