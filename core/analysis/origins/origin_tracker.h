#pragma once

// Tells the places where differences begin, called origins, from the ops that only inherit them.
//
// Each buffer of each run carries a taint: whether ops made it differ, and which origins that may
// come from. An input that differs and has no taint came from outside. An origin is confirmed when
// its taint reaches the model or a gradient, or when the program reads it out. If none of that
// happens, it is harmless. Only a kernel that is known to race, and differs in all of its results,
// is confirmed at once.
//
// In a step without its ops there is no taint to follow. The first thing that differs is then the
// origin, and whatever differs later is taken to come from it.

#include "core/analysis/origins/tracking.h"

namespace twinrun {

class OriginTracker {
public:
    explicit OriginTracker(SetupClues setups) : at_{std::move(setups)} {}

    /// `distances` are those of the layers that both runs have.
    std::vector<MarkedOp> add(const PairedStep& step, std::span<const LayerDistance> distances);

    /// For a step that one run made before the other resumed from it.
    void add_earlier_step(std::size_t run, const Step& step) {
        at_.leads.add_earlier_step(run, step);
    }

    /// Fills in the origins, the harmless differences and the ops compared, and sets the verdict if
    /// anything computed from the model differs.
    void add_to(Report& report, RecordingReport& details, bool is_over) const;

    /// Adds the events that may explain a difference in what the runs printed or wrote.
    void follow_into_output(Finding& finding) const { at_.leads.follow_into_output(finding); }

    [[nodiscard]] std::vector<FindingId> harmless() const;

private:
    void begin_step(const PairedStep& step);
    MarkedOp follow(const OpPair& ops);
    void end_step();

    Tracking at_;
};

}  // namespace twinrun
