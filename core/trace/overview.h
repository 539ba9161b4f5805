#pragma once

// What is small enough to keep in memory of a whole run, and of a whole comparison.

#include "core/trace/run.h"
#include "core/trace/scalar_series.h"
#include "core/trace/step_comparison.h"

namespace twinrun {

struct RunOverview {
    RunInfo info;
    RunEnd end;
    std::int64_t steps = 0;
    bool emulated = false;
    std::vector<ScalarSeries> losses;  ///< Or all of a log's. The first is trained on.
    std::vector<Hash> starting_weights;

    void add(const Step& step);

    /// Empty if the run has no such setting.
    [[nodiscard]] std::string setting(std::string_view name) const;
};

struct ComparisonOverview {
    std::string report_json;
    std::vector<GrowthPoint> growth;
    std::vector<SuspectId> harmless;  ///< Sorted.
};

enum class OtherKind : std::uint8_t {
    repeat,     ///< One more copy, against run A.
    reference,  ///< A run that is meant to differ, against run A.
    before      ///< The twins as they were before they were fixed.
};
constexpr auto names_of(OtherKind /*tag*/) {
    return enum_names("repeat", "reference", "before");
}

struct OtherGrowth {
    OtherKind kind = OtherKind::repeat;
    std::string label;
    bool diverged = false;
    std::vector<GrowthPoint> growth;
};

/// What a session keeps of runs beside its own two.
struct OtherRuns {
    std::string fix_json;  ///< Empty unless the session ends a search for a fix.
    std::vector<OtherGrowth> curves;
};

}  // namespace twinrun
