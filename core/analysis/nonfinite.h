#pragma once

#include <map>

#include "core/analysis/finding.h"

namespace twinrun {

/// Follows one run's NaNs and infinities from op to op, and finds the op that made the first one to
/// reach a loss, a weight or an output.
class NonFiniteTracker {
public:
    void add(const Step& step);

    [[nodiscard]] const std::optional<Finding>& first() const { return first_; }

private:
    struct Maker {
        Finding finding;
        Finiteness kind = Finiteness::nan;
        /// The program asked for that value, as for a mask or a placeholder.
        bool is_deliberate = false;
    };
    using MakerOf = std::shared_ptr<const Maker>;

    void follow(const OpRecord& op, StepIndex step);
    void follow_skipped(const OpRecord& op);
    [[nodiscard]] MakerOf find(Rank rank, const Operand& operand, Finiteness kind) const;
    [[nodiscard]] MakerOf maker_among_inputs(const OpRecord& op, Finiteness kind,
                                             StepIndex step) const;
    [[nodiscard]] MakerOf maker_of_result(const OpRecord& op, std::size_t output,
                                          StepIndex step) const;
    [[nodiscard]] std::optional<Finding> finding_in(const Step& step,
                                                    const LayerRecord& layer) const;
    [[nodiscard]] std::optional<Finding> first_in(const Step& step, Role role) const;

    std::map<std::pair<Rank, BufferId>, MakerOf> by_buffer_;
    /// For the results of ops that were not read: what such an op was given.
    std::map<std::pair<Rank, BufferId>, MakerOf> carried_;
    /// For this step and the one before it, since buffers get other ids in each step.
    std::array<std::map<Hash, MakerOf>, 2> by_hash_;
    std::optional<Finding> read_out_;  ///< The first of this step.
    std::optional<Finding> first_;
    bool has_a_scaler_ = false;
    /// A loss scaler has skipped every step since `first_`. It is no finding if the loss recovers.
    bool may_recover_ = false;
};

}  // namespace twinrun
