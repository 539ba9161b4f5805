#pragma once

// Tells where differences are born from where they are inherited.
//
// Each buffer of each run carries a taint: whether ops made it differ, and which origins are
// suspected of that. A differing input without a taint came from outside. Suspects are convicted
// when their taint reaches the model or a gradient, or when the program reads it out, and harmless
// if none of that happens. A kernel that gives two results for the same inputs is convicted at
// once.
//
// In a step without its ops there is no taint to follow. The first thing that differs is then the
// origin, and whatever differs later is taken to come of it.

#include <unordered_map>

#include "core/analysis/align/paired_step.h"
#include "core/analysis/leads/lead_finder.h"
#include "core/analysis/origins/causes.h"
#include "core/analysis/origins/generator_tracker.h"
#include "core/analysis/origins/taint.h"

namespace twinrun {

class OriginTracker {
public:
    explicit OriginTracker(SetupClues setups) : setups_(std::move(setups)) {}

    /// `distances` are those of the layers that both runs have.
    std::vector<MarkedOp> add(const PairedStep& step, std::span<const LayerDistance> distances);

    /// For a step that one run made before the other resumed from it.
    void add_earlier_step(std::size_t run, const Step& step) { leads_.add_earlier_step(run, step); }

    /// Fills in the origins, the harmless differences and the ops compared, and sets the verdict if
    /// anything computed from the model differs.
    void add_to(Report& report, RecordingReport& details, bool is_over) const;

    [[nodiscard]] std::vector<SuspectId> harmless() const;

private:
    using Buffers = std::unordered_map<BufferId, Taint>;

    [[nodiscard]] bool has_ops() const { return step_->a->level == Level::ops; }
    void begin_step(const Step& step, Buffers& buffers) const;
    void end_step();
    MarkedOp follow_twins(const OpPair& ops);
    MarkedOp follow_batch_without_ops(const OpPair& ops);
    MarkedOp follow_collective(const OpPair& ops);
    MarkedOp follow_read_out(const OpPair& ops);
    void judge_read_out(const Taint& taint, bool is_one_number);
    Suspect suspect(Origin origin, const OpPair& ops, Family family = {});
    Suspect suspect_this_op(Origin origin, const OpPair& ops, Family family = {});
    void forget_loaders_ops(Taint& buffer) const;
    Taint taint_of_inputs(const OpPair& ops);
    Suspects explain_input(const OpPair& ops, const Operand& input, const Taint& buffer);
    Suspects explain_exchange(const Exchange& exchange);
    void explain_results(const OpPair& ops, bool differs, Taint& taint);
    void explain_draws(const OpPair& ops, Taint& taint);
    void explain_different_results(const OpPair& ops, Taint& taint);
    void follow_extra_op(const OpRecord& op, std::size_t run);
    /// Returns whether any of them differs, even a scratch one.
    bool write_results(const OpPair& ops, const Taint& taint);
    void write(Taint& buffer, const Operand& output, const Taint& taint);

    template <class Record>
    void check_layer(const RecordPair<Record>& layer);
    void blame_unrecorded_ops(const LayerKey& layer, bool were_in_the_step_before);
    void convict_writers(Taint& buffer, const LayerKey& layer);

    SetupClues setups_;
    OriginLedger ledger_;
    GeneratorTracker generators_;
    LeadFinder leads_;
    std::array<Buffers, 2> buffers_;
    std::int64_t ops_compared_ = 0;
    bool has_layers_ = false;
    bool has_unpaired_layers_ = false;
    bool model_differs_ = false;
    bool has_lost_the_trail_ = false;  ///< The model has differed in a step without its ops.
    bool has_seen_the_end_ = false;
    Level level_before_ = Level::ops;  ///< Of the step before this one.

    // Of the step that is being followed.
    const PairedStep* step_ = nullptr;
    std::span<const LayerDistance> distances_;
    Phase phase_ = Phase::setup;
    std::optional<Suspect> current_detour_;  ///< Extra ops in a row are one origin.
    std::optional<Suspect> born_in_this_op_;
    std::vector<std::shared_ptr<Exchange>> exchanges_;
    std::map<Rank, std::size_t> exchanges_joined_;
};

}  // namespace twinrun
