#pragma once

// What the analysis found in one step of two runs. Sessions store it.

#include "core/trace/distance.h"

namespace twinrun {

enum class OpMark : std::uint8_t {
    uncompared,  ///< The step has no twin.
    equal,
    origin,
    inherited,
    harmless,
    only_a,
    only_b
};
constexpr auto names_of(OpMark /*tag*/) {
    return enum_names("uncompared", "equal", "origin", "inherited", "harmless", "only_a", "only_b");
}

/// Numbers the places where a difference was born, whether or not it came to matter.
enum class SuspectId : std::uint32_t { none = 0 };

/// The next op of each run or, if the mark says so, of one.
struct MarkedOp {
    OpMark mark = OpMark::uncompared;
    /// Whether its difference matters may show only steps later: it is harmless after all if this
    /// suspect is among the comparison's harmless ones.
    SuspectId suspect = SuspectId::none;

    bool operator==(const MarkedOp&) const = default;
};

struct StepComparison {
    StepIndex step_a = 0;
    StepIndex step_b = 0;
    std::vector<MarkedOp> ops;
    std::optional<StepDistances> distances;  ///< Not for the ops after the last step.
};

}  // namespace twinrun
