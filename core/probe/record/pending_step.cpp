#include "core/probe/record/pending_step.h"

#include <unordered_set>

#include "core/probe/read/snapshot.h"

namespace twinrun::probe {
namespace {

/// All replays of a graph share its readings, which hold the values of one replay at a time.
class ReplaySelector {
public:
    void select(const std::shared_ptr<const GraphReplay>& replay) {
        if (replay && replay != selected_) {
            replay->deliver();
            selected_ = replay;
        }
    }

    [[nodiscard]] bool has_seen_a_replay() const { return selected_ != nullptr; }

private:
    std::shared_ptr<const GraphReplay> selected_;
};

template <class T>
std::vector<T> split_off(std::vector<T>& items, std::size_t kept) {
    std::vector<T> rest(std::make_move_iterator(items.begin() + static_cast<std::ptrdiff_t>(kept)),
                        std::make_move_iterator(items.end()));
    items.resize(kept);
    return rest;
}

/// Whether this pseudo-op reports uninitialized memory that a GPU has since shown to be filled.
bool is_refuted(const PendingOp& op) {
    return op.record.name.text() == pseudo_ops::unwritten && !op.inputs.front()->is_unwritten();
}

bool reads_a_hidden_kernels_result(const PendingOp& op) {
    return !op.record.site.module.empty() && op.record.name.text() != pseudo_ops::unwritten &&
           std::ranges::any_of(op.inputs, &Reading::was_filled_outside_ops);
}

LayerRecord finished(PendingLayer layer) {
    LayerRecord& record = layer.record;
    record.operand = layer.reading->operand;
    record.summary = layer.reading->summary_or_zeros();
    if (record.lacks_sketch) {
        record.summary.nan_count = layer.reading->finiteness == Finiteness::nan ? 1 : 0;
        record.summary.infinity_count = layer.reading->finiteness == Finiteness::infinity ? 1 : 0;
    }
    if (layer.values && record.key.role == Role::loss) {
        record.loss = layer.values->item<double>();
    } else if (layer.values) {
        record.tensor = to_stored(*layer.values);
    }
    return std::move(record);
}

Event finished(PendingEvent event) {
    for (const FutureReading& reading : event.read) {
        event.record.given = event.record.given + reading->operand.hash;
    }
    for (const FutureReading& reading : event.written) {
        event.record.result = event.record.result + reading->operand.hash;
    }
    return std::move(event.record);
}

/// A graph's layers were named when it was captured, and may be in a step several times. Later
/// calls are numbered as a module's are, and state counts only as it was first found.
void make_names_unique(Step& step) {
    std::unordered_set<LayerKey> taken;
    std::vector<LayerRecord> layers;
    for (LayerRecord& layer : step.layers) {
        for (LayerNameParts name = *layer.key.name;
             taken.contains(layer.key) && ++name.call <= most_calls_of_a_layer;) {
            layer.key.name = LayerName(name);
        }
        if (taken.insert(layer.key).second) {
            layers.push_back(std::move(layer));
        }
    }
    step.layers = std::move(layers);

    taken.clear();
    std::erase_if(step.found_state,
                  [&](const FoundState& state) { return !taken.insert(state.key).second; });
}

}  // namespace

void PendingStep::append(PendingOp op) {
    if (has_room_for(1, op.record.on_side_thread)) {
        (op.record.on_side_thread ? side_ops : ops).push_back(std::move(op));
    }
}

void PendingStep::append(PendingEvent event) {
    if (events.size() < most_ops_in_a_step) {
        const bool leads = describes_its_whole_step(event.record.kind);
        event.record.ops_before = leads ? 0 : static_cast<std::uint32_t>(ops.size());
        events.push_back(std::move(event));
    }
}

void PendingStep::note_if_unwritten(const FutureReading& reading, BackwardTurn turn) {
    if (reading->is_unwritten() && !reading->unwritten_since->on_side_thread) {
        static const Symbol name(pseudo_ops::unwritten);
        PendingOp op{{.name = name}, {reading}, {reading}, turn};
        reading->unwritten_since->apply_to(op.record);
        append(std::move(op));
    }
}

void PendingStep::note(Symbol sentence) {
    if (std::ranges::count(notes, sentence) == 0) {
        notes.push_back(sentence);
    }
}

void PendingStep::mark_possible_end(std::size_t first_of_state) {
    mark = {ops.size(), first_of_state, found_state.size(), events.size(),
            split_off(layers, first_of_state)};
}

void PendingStep::cut_at_mark(PendingStep& next) {
    if (auto cut = std::exchange(mark, std::nullopt)) {
        next.ops = split_off(ops, cut->ops);
        next.layers = split_off(layers, cut->layers);
        next.found_state = split_off(found_state, cut->found_state);
        next.events = split_off(events, cut->events);
        const auto renumber = [&](auto& moved) {
            for (auto& each : moved) {
                each.record.ops_before -= static_cast<std::uint32_t>(cut->ops);
            }
        };
        renumber(next.layers);
        renumber(next.found_state);
        renumber(next.events);
        std::ranges::move(cut->state, std::back_inserter(layers));
    }
}

bool PendingStep::has_room_for(std::size_t more_ops, bool on_side_thread) {
    const bool has_room = (on_side_thread ? side_ops : ops).size() + more_ops <= most_ops_in_a_step;
    if (!has_room) {
        static const Symbol too_many("Past " + std::to_string(most_ops_in_a_step) +
                                     " ops in one step, only its layers were compared.");
        note(too_many);
    }
    return has_room;
}

Step PendingStep::finish(Rank rank) && {
    static const Symbol unseen(
        "Some tensors were filled outside PyTorch's dispatcher; only what was computed from "
        "them was compared.");
    Step step;
    step.ops.reserve(side_ops.size() + ops.size());
    for (PendingOp& op : side_ops) {
        step.ops.push_back(std::move(op).finish());
        step.ops.back().rank = rank;  // `task_of` takes the rank into account.
    }
    std::ranges::stable_sort(step.ops, {}, task_of);

    ReplaySelector replays;
    std::vector<BackwardTurn> turns_of_ops(step.ops.size());
    std::vector<BackwardTurn> turns_of_layers;
    std::vector<std::uint32_t> finished_before{static_cast<std::uint32_t>(step.ops.size())};
    for (PendingOp& op : ops) {
        replays.select(op.replay);
        if (reads_a_hidden_kernels_result(op)) {
            note(unseen);
        }
        if (!is_refuted(op)) {
            turns_of_ops.push_back(op.turn);
            step.ops.push_back(std::move(op).finish());
        }
        finished_before.push_back(static_cast<std::uint32_t>(step.ops.size()));
    }
    for (const auto& [found, reading, replay] : found_state) {
        replays.select(replay);
        step.found_state.push_back(
            {found.key, finished_before[found.ops_before], reading->operand});
    }
    for (PendingLayer& layer : layers) {
        replays.select(layer.replay);
        layer.record.ops_before = finished_before[layer.record.ops_before];
        turns_of_layers.push_back(layer.turn);
        step.layers.push_back(finished(std::move(layer)));
    }
    for (PendingEvent& event : events) {
        event.record.ops_before = finished_before[event.record.ops_before];
        step.events.push_back(finished(std::move(event)));
    }
    std::ranges::stable_sort(step.events, {}, &Event::ops_before);
    step.source_lines = std::move(source_lines);
    order_backward_passes(step, turns_of_ops, turns_of_layers);
    if (replays.has_seen_a_replay()) {
        make_names_unique(step);
    }
    step.inherited_files = std::move(inherited_files);
    step.notes = std::move(notes);
    return step;
}

}  // namespace twinrun::probe
