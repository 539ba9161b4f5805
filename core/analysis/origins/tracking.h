#pragma once

// The state that the parts of the origin tracker share, and those parts. origin_tracker.h describes
// the method.

#include <memory>
#include <unordered_map>

#include "core/analysis/leads/lead_finder.h"
#include "core/analysis/origins/causes.h"
#include "core/analysis/origins/generator_tracker.h"
#include "core/trace/exchanges.h"

namespace twinrun {

struct Exchange;

/// Why a difference may be no more than memory that a kernel left unwritten. A kernel need not fill
/// all that it returns, and nothing in its schema says so.
enum class Doubt : std::uint8_t {
    none,
    unproven,  ///< It began in a kernel's result, and counts once it reaches a layer or a read-out.
    side_result  ///< The same, and that kernel's main result was equal.
};

/// What is known of why a buffer's values may differ between the runs.
struct Taint {
    bool of_model = false;  ///< A layer's tensor, or computed from one.
    bool differs = false;   ///< Recorded ops wrote different values to it.
    Doubt doubt = Doubt::none;
    bool was_skipped = false;  ///< The op that last wrote it was not read.
    /// It was combined with tensors that both runs agree on, which a mere timing never is.
    bool has_met_data = false;
    bool is_seed = false;  ///< It matters only through the generator that it seeds.
    Sightings sightings;   ///< The origins that the difference may come from.
    /// The collective that last wrote it. Such an op returns before it is done, so its result is
    /// first seen as another op's input.
    std::shared_ptr<Exchange> exchange;

    /// Notes a difference that joins this one. The two together are as certain as the firmer is.
    void add_difference(Doubt of_it) {
        doubt = std::exchange(differs, true) ? std::min(doubt, of_it) : of_it;
    }

    /// If the first origin proves harmless, an op with this mark never reached the model.
    [[nodiscard]] MarkedOp inherited() const {
        return {OpMark::inherited, sightings.empty() ? FindingId::none : sightings.front().id()};
    }
};

/// An op that receives values, and what the ranks have put into each exchange that it takes from.
struct Exchange {
    OpRecord op;
    std::vector<std::shared_ptr<const Taint>> given;
};

/// The exchanges of one step. Ops are known by their places among the step's pairs.
struct StepExchanges {
    StepExchanges() = default;
    explicit StepExchanges(const PairedStep& step);

    Exchanges routes;
    std::vector<std::shared_ptr<Taint>> given;  ///< For each exchange.
    /// For each op, the place from which on it is the next op of its rank.
    std::vector<std::size_t> due_from;
    std::map<Exchanges::Numbers, std::shared_ptr<Exchange>> receipts;
};

struct Tracking {
    [[nodiscard]] bool has_ops() const { return step->a->level == Level::ops; }

    /// Enters the origin in the ledger. A new one gets its leads.
    Sighting note(Finding origin, const OpPair& ops, Family family = {});

    /// The same, for an origin at the op that is being followed, which is then marked as one.
    Sighting note_at_this_op(Finding origin, const OpPair& ops, Family family = {});

    /// Notes that the ops which made a difference here were not recorded, or not read.
    Sighting note_unseen(Finding origin);

    /// Updates the buffer that an op writes that output to.
    void write(std::size_t run, const Operand& output, const Taint& taint);

    SetupClues setups;
    FindingLedger ledger;
    GeneratorTracker generators;
    LeadFinder leads;
    std::array<std::unordered_map<BufferId, Taint>, 2> buffers;
    std::int64_t ops_compared = 0;
    bool has_layers = false;
    bool has_unpaired_layers = false;
    bool model_differs = false;
    bool has_lost_the_trail = false;  ///< The model has differed in a step without its ops.
    bool has_seen_the_end = false;
    Level level_before = Level::ops;  ///< Of the step before this one.

    // Of the step that is being followed.
    const PairedStep* step = nullptr;
    std::span<const LayerDistance> distances;
    Phase phase = Phase::setup;
    std::optional<Sighting> current_detour;  ///< Extra ops in a row are one origin.
    std::optional<Sighting> born_in_this_op;
    StepExchanges exchanges;
};

// track_ops.cpp

/// An input that differs and has no taint is noted as an origin.
Taint taint_of_inputs(Tracking& at, const OpPair& ops);
MarkedOp follow_paired_op(Tracking& at, const OpPair& ops);
/// For an op whose tensors were skipped in one run or both.
MarkedOp follow_skipped_op(Tracking& at, const OpPair& ops);
void follow_extra_op(Tracking& at, const OpRecord& op, std::size_t run);

// track_read_outs.cpp
MarkedOp follow_read_out(Tracking& at, const OpPair& ops);
void judge_read_out(Tracking& at, const Taint& taint, bool is_one_number);

// track_collectives.cpp
MarkedOp follow_collective(Tracking& at, const OpPair& ops);
/// For an op with a collective inside it: passes `taint` on, and adds what the other ranks give.
void exchange_inside_op(Tracking& at, const OpPair& ops, Taint& taint);
/// All that the ranks have put in.
Taint taint_of(const Tracking& at, const Exchange& exchange);
Sightings explain_exchange(Tracking& at, const Exchange& exchange);

// track_batches.cpp

/// If the op hands over a batch, and its workers drew other numbers: why their seeds differ.
Sightings seeds_behind_batch(const Tracking& at, const OpPair& ops);

/// Ops in a loader's workers are not recorded. If only one run has workers, the other run's ops
/// that made this batch look like extra ops, and are none.
void forget_unseen_loader_ops(const Tracking& at, const OpPair& ops,
                              const std::array<Taint*, 2>& buffers);

/// If the op hands over a batch, adds the loader's events to the origins that have reached it.
void follow_into_batch(Tracking& at, const OpPair& ops, const Taint& taint);
MarkedOp follow_batch_without_ops(Tracking& at, const OpPair& ops);

// track_layers.cpp. The record is a LayerRecord or a FoundState.
template <class Record>
void check_layer(Tracking& at, const RecordPair<Record>& layer);

}  // namespace twinrun
