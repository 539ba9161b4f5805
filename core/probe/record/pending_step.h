#pragma once

#include <unordered_map>

#include "core/probe/record/pending_op.h"

namespace twinrun::probe {

constexpr int most_calls_of_a_layer = 32;

/// About 300 MB, and so a bound on memory whatever a program does between two steps.
constexpr std::size_t most_ops_in_a_step = 500'000;

struct PendingLayer {
    LayerRecord record;
    FutureReading reading;
    BackwardTurn turn;
    FutureTensor values;  ///< Null unless it is to be stored.
    std::shared_ptr<const GraphReplay> replay;
};

struct PendingState {
    FoundState record;
    FutureReading reading;
    std::shared_ptr<const GraphReplay> replay;
};

struct PendingEvent {
    Event record;
    std::vector<FutureReading> read;
    std::vector<FutureReading> written;
};

/// A step whose fingerprints may still be on a GPU.
struct PendingStep {
    std::vector<PendingOp> ops;
    std::vector<PendingOp> side_ops;
    std::vector<PendingLayer> layers;
    std::vector<PendingState> found_state;
    std::vector<PendingEvent> events;
    std::vector<SourceLine> source_lines;
    std::vector<Symbol> notes;
    std::vector<Symbol> inherited_files;
    std::unordered_map<Symbol, int> calls;

    /// A point at which the step may turn out to have ended, and the state as it was there.
    struct Mark {
        std::size_t ops = 0;
        std::size_t layers = 0;
        std::size_t found_state = 0;
        std::size_t events = 0;
        std::vector<PendingLayer> state;
    };
    std::optional<Mark> mark;

    void append(PendingOp op);
    void append(PendingEvent event);

    /// Adds a pseudo-op if the tensor's memory may not have been filled. For a GPU tensor, only
    /// `finish` can tell whether it was.
    void note_if_unwritten(const FutureReading& reading, BackwardTurn turn);

    void note(Symbol sentence);

    /// Sets the mark here. The layers from `first_of_state` on count only if the step is cut there.
    void mark_possible_end(std::size_t first_of_state);

    /// Moves what was added after the mark, if there is one, to `next`.
    void cut_at_mark(PendingStep& next);

    /// Whether there is room for that many more ops. If not, it adds a note on that.
    bool has_room_for(std::size_t more_ops, bool on_side_thread = false);

    /// After TensorReader::finish_step. `rank` is that of this process.
    Step finish(Rank rank) &&;
};

}  // namespace twinrun::probe
