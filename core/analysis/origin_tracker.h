#pragma once

// Tells where differences are born from where they are inherited.
//
// Each buffer of each run carries a taint: whether ops made it differ, and which origins are
// suspected of that. A differing input without a taint came from outside. Suspects are convicted
// when their taint reaches the model, and harmless if it never does. A kernel that gives two
// results for the same inputs, and a differing random draw, are convicted at once.

#include <array>
#include <set>
#include <unordered_map>

#include "core/analysis/alignment.h"
#include "core/analysis/layer_pairs.h"
#include "core/analysis/origin_ledger.h"

namespace twinrun {

class OriginTracker {
public:
    explicit OriginTracker(std::vector<SettingDifference> settings);

    std::vector<MarkedOp> add(const Step& a, const Step& b, std::span<const LayerPair> layers);

    /// Fills in the origins, the harmless differences and the ops compared, and adds to what was
    /// not observed.
    void describe(Report& report) const;

    [[nodiscard]] std::vector<SuspectId> harmless() const;

private:
    struct Taint {
        bool of_model = false;  ///< A layer's tensor, or computed from one.
        bool differs = false;
        bool scratch = false;
        Suspects suspects;
    };
    using Buffers = std::unordered_map<BufferId, Taint>;

    void begin_step(const Step& step, Buffers& buffers);
    MarkedOp follow_twins(const OpPair& ops);
    Suspect suspect_this_op(Origin origin);
    Taint taint_of_inputs(const OpPair& ops);
    void explain_different_results(const OpPair& ops, Taint& taint);
    void follow_extra_op(const OpRecord& op, std::size_t run);
    void write(Taint& buffer, const Operand& output, const Taint& taint) const;

    template <class Record>
    void check_layer(const RecordPair<Record>& layer);

    std::vector<SettingDifference> settings_;
    OriginLedger ledger_;
    std::array<Buffers, 2> buffers_;
    std::set<std::string> not_observed_;
    std::optional<Suspect> current_detour_;  ///< Extra ops in a row are one origin.
    std::optional<Suspect> born_in_this_op_;
    StepIndex step_ = 0;
    Phase phase_ = Phase::setup;
    std::int64_t ops_compared_ = 0;
    bool generators_differ_ = false;
    bool has_layers_ = false;
};

}  // namespace twinrun
