#include "core/probe/record/layer_recording.h"

#include "core/probe/read/tensor_types.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {
namespace {

Level level_of(Role role) {
    return role == Role::loss || role == Role::parameter || role == Role::buffer ? Level::state
                                                                                 : Level::layers;
}

/// A large model that only runs forward has weights that never change, and would fill the budget.
bool is_worth_storing(const OpenStep& step, std::span<const StateTensor> state) {
    std::int64_t weights = 0;
    for (const StateTensor& each : state) {
        weights += each.role == Role::parameter ? each.tensor.numel() : 0;
    }
    return step.plan.stores_idle_state || weights <= most_weights_of_a_small_model ||
           std::ranges::any_of(step.pending.layers, [](const PendingLayer& layer) {
               return layer.record.key.role == Role::gradient;
           });
}

void read_layer(OpenStep& step, const LayerKey& key, const at::Tensor& tensor,
                bool may_be_stored = true) {
    if (!tensor.defined() || !step.plan.has(level_of(key.role))) {
        return;
    }
    const bool is_sketched = key.role == Role::loss || !step.is_brief();
    PendingLayer layer;
    layer.record = {
        .key = key, .dtype = dtype_of(tensor.scalar_type()), .lacks_sketch = !is_sketched};
    layer.reading = step.reader.read(
        tensor, {.use = is_state(key.role) ? Use::state : Use::layer, .is_sketched = is_sketched});
    layer.turn = step.sites.backward_turn();
    step.note_if_unwritten(layer.reading, layer.turn);
    layer.record.ops_before = static_cast<std::uint32_t>(step.capture_or_step().ops.size());
    if (may_be_stored && is_storable(tensor) &&
        (key.role == Role::loss || step.take_room(tensor.nbytes()))) {
        layer.values = step.reader.download(tensor);
    }
    step.capture_or_step().layers.push_back(std::move(layer));
}

}  // namespace

LayerName count_call(OpenStep& step, const LayerKey& key, int most_calls) {
    const std::scoped_lock lock(step.mutex);
    const LayerName module = key.name;
    const int call = ++step.capture_or_step().calls[module.symbol()];
    if (call > most_calls || !step.plan.has(level_of(key.role))) {
        return {};
    }
    return call == 1 ? module : numbered(module, call);
}

void record_layer(OpenStep& step, const LayerKey& key, const at::Tensor& tensor) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    read_layer(step, key, tensor);
    step.reader.gpus().launch_all_but_checks();
}

void record_found_state(OpenStep& step, std::span<const StateTensor> state) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    PendingStep& target = step.capture_or_step();
    for (const auto& [name, role, tensor] : state.first(step.plan.finds_state ? state.size() : 0)) {
        const FutureReading reading = step.reader.read(tensor, {Use::found_state});
        step.note_if_unwritten(reading, step.sites.backward_turn());
        target.found_state.push_back(
            {{{LayerName(name), role}, static_cast<std::uint32_t>(target.ops.size())}, reading});
    }
    step.reader.gpus().launch();
}

void record_gradients(OpenStep& step, std::span<const StateTensor> state) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    for (const auto& [name, role, tensor] : state) {
        if (role == Role::parameter && tensor.is_leaf()) {
            read_layer(step, {LayerName(name), Role::gradient}, tensor.grad());
        } else if (role == Role::gradient) {
            read_layer(step, {LayerName(name), role}, tensor);
        }
    }
    step.reader.gpus().launch();
}

void record_final_state(OpenStep& step, std::span<const StateTensor> state) {
    const bool may_be_stored = step.plan.tensor_bytes > 0 && is_worth_storing(step, state);
    for (const auto& [name, role, tensor] : state) {
        read_layer(step, {LayerName(name), role}, tensor, may_be_stored);
    }
    step.reader.gpus().launch();
}

}  // namespace twinrun::probe
