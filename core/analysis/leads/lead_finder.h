#pragma once

// Follows a difference back to the event behind it.
//
// The runs' events are taken in step with their ops. When an origin is found, rules.h says which of
// the latest events can reach it, and the best of those gives the line to change.

#include <set>

#include "core/analysis/leads/rules.h"

namespace twinrun {

class LeadFinder {
public:
    /// For a step that one run made before the other resumed from it.
    void add_earlier_step(std::size_t run, const Step& step);

    void begin_step(const PairedStep& step);

    /// Takes the events that stand before each run's next op, given how many ops each has made.
    void catch_up(const std::array<std::size_t, 2>& ops_done);

    // Call these before and after an op, or a pair of ops, is judged.
    void begin_op(const OpPair& ops);
    void end_op(const OpPair& ops);

    void end_step();

    /// Fills in the origin's leads, values and line to change, and may correct its cause.
    void follow(Finding& origin, const OpPair& ops) const;

    /// For an origin that has gone into the batch which is now handed over.
    void follow_into_batch(Finding& origin) const;

    /// For a difference in what the runs printed or wrote, once they are over.
    void follow_into_output(Finding& origin) const;

    /// For an origin that has gone into this parameter or buffer.
    void follow_into_state(Finding& origin, const LayerKey& key) const;

    /// Adds what only the first finding has: the program's seeds, the inputs that differ, and
    /// whatever else a resumed run did not restore.
    void complete_first(Finding& origin) const;

    [[nodiscard]] bool workers_drew_apart(Rank rank) const {
        return generators_.is_apart_in_a_worker(rank);
    }

    /// Whether one run makes its batches in workers, where ops are unseen, and the other does not.
    [[nodiscard]] bool one_run_has_workers(Rank rank) const;

private:
    void add_event(std::size_t run, const Event& event);
    [[nodiscard]] RuleInput input_for(const Finding& origin, const OpPair& ops) const;
    void adopt(Finding& origin, const Candidates& found) const;
    void settle(Finding& origin) const;
    void add_lost_state(Finding& origin, Side resumed, Rank rank) const;

    EventHistory events_;
    GeneratorHistory generators_;
    AttributeHistory attributes_;
    std::set<Rank> ranks_;

    const PairedStep* step_ = nullptr;
    std::array<std::span<const Event>, 2> events_to_come_;
    bool has_paired_a_step_ = false;

    std::optional<Side> resumed_;
    Site loading_line_;  ///< Where the resumed run took up its checkpoint.
    std::vector<Evidence> lost_at_resume_;
};

}  // namespace twinrun
