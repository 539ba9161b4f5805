#include "core/session/run_writer.h"

#include <algorithm>

#include "core/trace/digest.h"

namespace twinrun {
namespace {

using namespace layout;

template <class Row>
Slice append(const hdf5::Table<Row>& table, const std::vector<Row>& rows) {
    if (rows.empty()) {
        return {};
    }
    const Slice slice{table.size(), rows.size()};
    table.append(rows);
    return slice;
}

}  // namespace

RunWriter::RunWriter(hdf5::Group group)
    : group_(std::move(group)),
      tables_(TraceTables::from([this]<class Row>(Row /*row*/, const char* path) {
          return group_.create_table<Row>(path);
      })) {}

void RunWriter::add(const Step& step, StoredTensors& stored) {
    std::vector<OpRow> ops;
    std::vector<OperandRow> operands;
    std::vector<RareFieldsRow> rare_fields;
    for (const OpRecord& op : step.ops) {
        if (op.generator != Hash::absent || op.unordered != Hash::absent ||
            op.contested_cells != 0 || op.signs != Hash::absent || !op.switchable_part.empty()) {
            rare_fields.push_back({static_cast<std::uint32_t>(ops.size()), op.generator,
                                   op.generator_id, op.unordered, op.contested_cells,
                                   append(tables_.contested_indices, op.contested_indices),
                                   op.signs, id_of(op.switchable_part)});
        }
        ops.push_back({id_of(op.name), id_of(op.site.module), id_of(op.site.source),
                       id_of(op.site.caller), op.phase, op.kernel.mode, op.kernel.delegation,
                       flag(op.on_side_thread), op.rank, op.scalars,
                       static_cast<std::uint32_t>(op.inputs.size()),
                       static_cast<std::uint32_t>(op.outputs.size())});
        for (const auto* side : {&op.inputs, &op.outputs}) {
            for (const Operand& operand : *side) {
                operands.push_back(row_of(operand));
            }
        }
    }
    std::vector<LayerRow> layers;
    layers.reserve(step.layers.size());
    for (const LayerRecord& layer : step.layers) {
        layers.push_back({id_of(layer.key.name), layer.key.role, layer.ops_before,
                          row_of(layer.operand), layer.dtype, layer.loss, layer.summary.norm,
                          layer.summary.nan_count, layer.summary.infinity_count,
                          layer.summary.sketch, layer.tensor ? digest(*layer.tensor) : 0});
    }
    std::vector<StateRow> found_state;
    found_state.reserve(step.found_state.size());
    for (const FoundState& state : step.found_state) {
        found_state.push_back(
            {id_of(state.key.name), state.key.role, state.ops_before, row_of(state.operand)});
    }
    std::vector<NameId> notes(step.notes.size());
    std::ranges::transform(step.notes, notes.begin(), [this](Symbol note) { return id_of(note); });
    tables_.steps.append(
        {{step.index, flag(step.is_tail), append(tables_.ops, ops),
          append(tables_.operands, operands), append(tables_.rare_fields, rare_fields),
          append(tables_.layers, layers), append(tables_.found_state, found_state),
          append(tables_.notes, notes), step.python_generator, step.numpy_generator,
          stored_digest(step, layers)}});
    add_tensors(step, stored);
}

void RunWriter::add_tensors(const Step& step, StoredTensors& stored) const {
    TensorPaths paths(step.index);
    for (const LayerRecord& layer : step.layers) {
        if (!layer.tensor) {
            continue;
        }
        const std::string path = paths.next(layer.key);
        const auto [first, is_new] =
            stored.try_emplace(layer.operand.hash, group_.path() + "/" + path);
        if (is_new) {
            group_.write_tensor(path, *layer.tensor);
        } else {
            group_.link(path, first->second);
        }
    }
}

void RunWriter::finish(const RunOverview& overview) const {
    group_.write_strings("trace/names", names_, {names_.size()});

    const RunInfo& info = overview.info;
    group_.write_strings("command", info.command, {info.command.size()});
    std::vector<std::string> settings;
    std::vector<Flag> picks_kernels;
    for (const Setting& setting : info.settings) {
        settings.insert(settings.end(), {setting.name, setting.value});
        picks_kernels.push_back(flag(setting.picks_kernels));
    }
    group_.write_strings("settings", settings, {info.settings.size(), 2});
    group_.write("settings_pick_kernels", picks_kernels);

    std::vector<std::string> loss_names;
    std::vector<PrecisionRow> precisions;
    for (const ScalarSeries& curve : overview.losses) {
        loss_names.push_back(curve.name);
        group_.write("losses/" + escaped(curve.name), curve.values);
        if (info.kind == RunKind::log) {
            group_.write("loss_steps/" + escaped(curve.name), curve.steps);
        }
        precisions.push_back({curve.precision});
    }
    group_.write("loss_precisions", precisions);
    group_.write_strings("loss_names", loss_names, {loss_names.size()});

    group_.write("starting_weights", overview.starting_weights);
    group_.write_text("message", overview.end.message);
    group_.write("ranks", info.ranks);
    group_.write("world", std::vector{info.world_size, info.ranks_on_node});

    // No more than eight: beyond that HDF5 1.10 stores them in a way that crashes its own copying.
    group_.set("schedule_seed", info.schedule_seed);
    group_.set("planned_steps", info.planned_steps);
    group_.set("steps", overview.steps);
    group_.set("emulated", flag(overview.emulated));
    group_.set("ending", name_of(overview.end.ending));
    group_.set("kind", name_of(info.kind));
    group_.set("digest", digest(overview));
}

NameId RunWriter::id_of(Symbol name) {
    const auto [entry, is_new] = name_ids_.try_emplace(name, static_cast<NameId>(names_.size()));
    if (is_new) {
        names_.push_back(name.text());
    }
    return entry->second;
}

OperandRow RunWriter::row_of(const Operand& operand) {
    return {operand.hash, id_of(operand.layout), operand.buffer, flag(operand.buffer_is_new),
            flag(operand.fills_buffer)};
}

}  // namespace twinrun
