#pragma once

#include "core/analysis/events/event_history.h"
#include "core/trace/step.h"

namespace twinrun {

/// The settings of both runs' optimizers and gradient scalers in the current step.
class OptimizerSettings {
public:
    void add(std::size_t run, const Step& step);

    /// The largest of either run, if the recordings have any.
    [[nodiscard]] std::optional<double> learning_rate() const;

    /// Whether an update may be divided by the gradient's size, as Adam's is. The sign of a
    /// gradient near zero then decides a whole step.
    [[nodiscard]] bool is_adaptive() const;

    [[nodiscard]] bool have_one_class() const;

    /// Run B's loss scale over run A's.
    [[nodiscard]] double loss_scale() const;

    /// The settings that differ and bear on the update, with the line that sets them.
    [[nodiscard]] std::optional<Evidence> difference() const;

    /// Whether that difference alone proves that the runs update in different ways. With
    /// `have_drifted`, a schedule that follows the loss proves nothing.
    [[nodiscard]] bool rules_differ(bool have_drifted) const;

private:
    [[nodiscard]] std::vector<EventPair> all(EventKind kind) const {
        return events_.all(kind, no_rank);
    }

    EventHistory events_;
    /// The largest learning rate of each optimizer, by its run and its subject.
    std::map<std::pair<std::size_t, std::uint64_t>, double> rates_;
    bool has_adaptive_optimizer_ = false;
    bool has_state_ = false;
};

}  // namespace twinrun
