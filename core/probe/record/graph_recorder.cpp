#include "core/probe/record/graph_recorder.h"

#include "core/base/checksum.h"
#include "core/probe/tap/op_scope.h"

namespace twinrun::probe {
namespace {

std::unordered_map<GeneratorId, Hash> generator_states(const std::vector<PendingOp>& ops) {
    std::unordered_map<GeneratorId, Hash> states;
    for (const PendingOp& op : ops) {
        if (op.captured_generator.defined() && !states.contains(id_of(op.captured_generator))) {
            states[id_of(op.captured_generator)] = state_of(op.captured_generator);
        }
    }
    return states;
}

}  // namespace

void GraphRecorder::begin_capture() {
    const std::scoped_lock lock(step_->mutex);
    step_->record_at_least(step_->finest_level);  // Any later step may replay it.
    step_->reader.gpus().begin_capture();
    step_->capture.emplace();
}

void GraphRecorder::end_capture(GraphId graph) {
    const std::scoped_lock lock(step_->mutex);
    if (auto captured = std::exchange(step_->capture, std::nullopt)) {
        graphs_[graph] = {std::move(*captured), step_->reader.gpus().end_capture()};
    }
}

void GraphRecorder::begin_replay(GraphId graph) {
    const std::scoped_lock lock(step_->mutex);
    step_->reader.gpus().launch();
    if (const auto known = graphs_.find(graph); known != graphs_.end()) {
        known->second.states_before_replay = generator_states(known->second.captured.ops);
    }
}

void GraphRecorder::end_replay(GraphId graph) {
    const std::scoped_lock lock(step_->mutex);
    step_->reader.gpus().forget_hashes();
    if (RecordingPause::is_active()) {
        return;  // The replay is part of an op, such as a compiled graph.
    }
    step_->sites.end_setup();
    if (const auto known = graphs_.find(graph); known != graphs_.end() && !step_->capture) {
        add_replay(known->second);
    } else {
        static const Symbol unseen(
            "A CUDA graph was replayed whose ops were not seen; only what was computed from its "
            "results was compared.");
        step_->capture_or_step().note(unseen);
    }
}

void GraphRecorder::forget(GraphId graph) {
    const std::scoped_lock lock(step_->mutex);
    graphs_.erase(graph);
}

void GraphRecorder::add_replay(Graph& graph) {
    PendingStep& step = step_->pending;
    if (!step.has_room_for(graph.captured.ops.size())) {
        return;
    }
    const auto replay =
        std::make_shared<const GraphReplay>(step_->reader.gpus().fetch_replay(graph.reads));
    const auto ops_before = static_cast<std::uint32_t>(step.ops.size());
    const auto add_all = [&](const auto& captured, auto& to) {
        for (auto layer : captured) {
            layer.record.ops_before += ops_before;
            layer.replay = replay;
            to.push_back(std::move(layer));
        }
    };
    add_all(graph.captured.layers, step.layers);
    add_all(graph.captured.found_state, step.found_state);

    const auto states_after = generator_states(graph.captured.ops);
    for (PendingOp op : graph.captured.ops) {
        op.replay = replay;
        if (op.captured_generator.defined()) {
            // Each op draws at a fixed distance from where the generator stood before the replay.
            const GeneratorId id = id_of(op.captured_generator);
            if (const Hash before = graph.states_before_replay[id]; before != states_after.at(id)) {
                op.record.generator = static_cast<Hash>(
                    fold(static_cast<std::uint64_t>(before), step.ops.size() - ops_before));
                op.record.generator_id = id;
            }
        }
        step.ops.push_back(std::move(op));
    }
    for (const Symbol sentence : graph.captured.notes) {
        step.note(sentence);
    }
}

}  // namespace twinrun::probe
