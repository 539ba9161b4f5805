#include "core/probe/record/captured_graph.h"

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

void CapturedGraph::note_generators() {
    states_before_ = generator_states(captured_.ops);
}

void CapturedGraph::add_replay(PendingStep& step, GpuReader& reader) {
    if (!step.has_room_for(captured_.ops.size())) {
        return;
    }
    const auto replay = std::make_shared<const GraphReplay>(reader.fetch_replay(reads_));
    const auto ops_before = static_cast<std::uint32_t>(step.ops.size());
    const auto add_all = [&](const auto& captured, auto& to) {
        for (auto layer : captured) {
            layer.record.ops_before += ops_before;
            layer.replay = replay;
            to.push_back(std::move(layer));
        }
    };
    add_all(captured_.layers, step.layers);
    add_all(captured_.found_state, step.found_state);

    const auto states_after = generator_states(captured_.ops);
    for (PendingOp op : captured_.ops) {
        op.replay = replay;
        if (op.captured_generator.defined()) {
            // Each op draws at a fixed distance from where the generator stood before the replay.
            const GeneratorId id = id_of(op.captured_generator);
            if (const Hash before = states_before_[id]; before != states_after.at(id)) {
                op.record.generator = static_cast<Hash>(
                    fold(static_cast<std::uint64_t>(before), step.ops.size() - ops_before));
                op.record.generator_id = id;
            }
        }
        step.ops.push_back(std::move(op));
    }
    for (const Symbol sentence : captured_.notes) {
        step.note(sentence);
    }
}

}  // namespace twinrun::probe
