#pragma once

#include <array>
#include <map>
#include <set>

#include "core/analysis/report.h"

namespace twinrun {

/// Keeps track of the parts of two runs that a comparison has not seen.
class Coverage {
public:
    Coverage(const RunInfo& a, const RunInfo& b);

    /// Takes the next step of each run, as Comparer does. Returns whether they can be compared.
    bool add(const std::optional<Step>& a, const std::optional<Step>& b);

    /// Does not count the ops after the last step.
    [[nodiscard]] std::int64_t steps_of(std::size_t run) const { return steps_.at(run); }

    [[nodiscard]] const std::vector<RacingUse>& would_race() const { return would_race_; }

    [[nodiscard]] bool is_concurrent() const { return is_concurrent_; }

    /// The report must have its steps compared and its step offset.
    void add_caveats(const std::array<RunEnd, 2>& endings, Report& report) const;

    /// Whether the program itself ended the run, and not a failure, a stop or a limit on its steps.
    [[nodiscard]] bool ended_by_itself(std::size_t run, const RunEnd& end) const;

private:
    void note_blind_spots(const Step& step);
    void note_races(const Step& step);

    std::array<std::int64_t, 2> steps_{};
    std::array<std::int64_t, 2> planned_steps_;
    std::map<Level, std::int64_t> steps_at_level_;
    std::set<Caveat> caveats_;
    std::vector<RacingUse> would_race_;
    std::set<std::array<std::uint64_t, 4>> known_races_;  ///< The digests of their fields.
    bool b_follows_a_;
    bool is_concurrent_;
};

}  // namespace twinrun
