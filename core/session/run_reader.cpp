#include "core/session/run_reader.h"

#include <algorithm>
#include <set>

#include "core/trace/digest.h"

namespace twinrun {
namespace {

using namespace layout;
using hdf5::require;

template <class Enum>
Enum known(Enum value) {
    require(is_known(value), "a table holds an unknown value");
    return value;
}

bool is_a_step(StepIndex step) {
    return StepRange().contains(step);
}

template <class Row>
std::vector<Row> rows_of(const hdf5::Table<Row>& table, Slice slice) {
    return slice.count == 0 ? std::vector<Row>() : table.read(slice.first, slice.count);
}

std::vector<Setting> read_settings(const hdf5::Group& run) {
    const auto texts = run.dataset("settings").read_strings();
    const auto picks_kernels = run.dataset("settings_pick_kernels").read<Flag>();
    require(texts.size() == 2 * picks_kernels.size(), "its settings are incomplete");
    std::vector<Setting> settings;
    settings.reserve(picks_kernels.size());
    for (std::size_t row = 0; row < picks_kernels.size(); ++row) {
        settings.push_back({texts[2 * row], texts[2 * row + 1], picks_kernels[row] == Flag::yes});
    }
    return settings;
}

std::vector<ScalarSeries> read_losses(const hdf5::Group& run) {
    const auto names = run.dataset("loss_names").read_strings();
    const auto precisions = run.dataset("loss_precisions").read<PrecisionRow>();
    require(names.size() == precisions.size() &&
                std::set(names.begin(), names.end()).size() == names.size(),
            "its list of losses is wrong");
    const bool has_own_steps = run.has("loss_steps");
    hdf5::Allowance allowance(run);
    std::vector<ScalarSeries> losses;
    for (const std::string& name : names) {
        const Precision& precision = precisions[losses.size()];
        ScalarSeries loss{name,
                          run.dataset("losses/" + escaped(name)).read<double>(),
                          {},
                          {known(precision.dtype), known(precision.rounding), precision.count}};
        allowance.take(loss.values);
        if (has_own_steps) {
            loss.steps = run.dataset("loss_steps/" + escaped(name)).read<StepIndex>();
            require(loss.steps.size() == loss.values.size() && std::ranges::is_sorted(loss.steps) &&
                        std::ranges::all_of(loss.steps, is_a_step),
                    "a series' steps do not fit its values");
        }
        losses.push_back(std::move(loss));
    }
    return losses;
}

}  // namespace

RunOverview read_run_overview(const hdf5::Group& run) {
    const auto world = run.dataset("world").read<std::int32_t>();
    require(world.size() == 2, "its number of ranks is missing");
    RunOverview overview{
        .info = {run.dataset("command").read_strings(), read_settings(run),
                 run.get<std::uint64_t>("schedule_seed"), run.get<std::int64_t>("planned_steps"),
                 run.dataset("ranks").read<Rank>(), world[0], world[1],
                 run.get_named<RunKind>("kind")},
        .end = {run.get_named<Ending>("ending"), run.dataset("message").read_text()},
        .steps = run.get<std::int64_t>("steps"),
        .emulated = run.get<Flag>("emulated") == Flag::yes,
        .losses = read_losses(run),
        .starting_weights = run.dataset("starting_weights").read<Hash>()};
    require(digest(overview) == run.get<std::uint64_t>("digest") && is_a_step(overview.steps),
            "a run's losses or set-up do not match their checksum");
    return overview;
}

StepReader::StepReader(hdf5::Group run)
    : group_(std::move(run)),
      tables_(TraceTables::from([this]<class Row>(Row /*row*/, const char* path) {
          return hdf5::Table<Row>(group_.dataset(path));
      })) {
    for (const std::string& text : group_.dataset("trace/names").read_strings()) {
        names_.emplace_back(text);
    }
}

Step StepReader::read(std::size_t row, const std::function<bool(std::size_t)>& wants_tensor) const {
    const StepRow stored = tables_.steps.read(row, 1).front();
    const std::vector<LayerRow> layers = rows_of(tables_.layers, stored.layers);
    Step step{.index = stored.step,
              .is_tail = stored.is_tail == Flag::yes,
              .ops = read_ops(stored),
              .layers = records_of(layers),
              .python_generator = stored.python_generator,
              .numpy_generator = stored.numpy_generator};
    for (const NameId note : rows_of(tables_.notes, stored.notes)) {
        step.notes.push_back(name(note));
    }
    for (const StateRow& state : rows_of(tables_.found_state, stored.found_state)) {
        step.found_state.push_back(
            {{name(state.name), known(state.role)}, state.ops_before, operand_of(state.operand)});
    }
    require(stored_digest(step, layers) == stored.digest,
            "step " + std::to_string(row) + " does not match its checksum");
    TensorPaths paths(step.index);
    // Equal tensors take their room once in memory, as they do in the file.
    std::unordered_map<std::uint64_t, std::shared_ptr<const Tensor>> tensors;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        if (layers[layer].tensor_digest == 0) {
            continue;
        }
        if (const std::string path = paths.next(step.layers[layer].key); wants_tensor(layer)) {
            auto& tensor = tensors[layers[layer].tensor_digest];
            if (!tensor) {
                tensor = std::make_shared<Tensor>(
                    group_.read_tensor(path, layers[layer].dtype, layers[layer].tensor_digest));
            }
            step.layers[layer].tensor = tensor;
        }
    }
    return step;
}

std::vector<OpRecord> StepReader::read_ops(const StepRow& step) const {
    const auto operand_rows = rows_of(tables_.operands, step.operands);
    std::size_t taken = 0;
    const auto take = [&](std::size_t count) {
        require(count <= operand_rows.size() - taken, "an op's operands are missing");
        std::vector<Operand> operands(count);
        for (Operand& operand : operands) {
            operand = operand_of(operand_rows[taken++]);
        }
        return operands;
    };
    std::vector<OpRecord> ops;
    for (const OpRow& op : rows_of(tables_.ops, step.ops)) {
        ops.push_back({.name = name(op.name),
                       .site = {name(op.module), name(op.source), name(op.caller)},
                       .phase = known(op.phase),
                       .kernel = {known(op.kernel), known(op.delegation)},
                       .scalars = op.scalars,
                       .inputs = take(op.inputs),
                       .outputs = take(op.outputs),
                       .rank = op.rank,
                       .on_side_thread = op.on_side_thread == Flag::yes});
    }
    for (const RareFieldsRow& row : rows_of(tables_.rare_fields, step.rare_fields)) {
        require(row.op < ops.size(), "an op is missing");
        OpRecord& op = ops[row.op];
        op.generator = row.generator;
        op.generator_id = row.generator_id;
        op.unordered = row.unordered;
        op.contested_cells = row.contested_cells;
        op.contested_indices = rows_of(tables_.contested_indices, row.contested_indices);
        op.signs = row.signs;
        op.switchable_part = name(row.switchable_part);
    }
    return ops;
}

std::vector<LayerRecord> StepReader::records_of(const std::vector<LayerRow>& rows) const {
    std::vector<LayerRecord> layers;
    layers.reserve(rows.size());
    for (const LayerRow& row : rows) {
        layers.push_back({{name(row.name), known(row.role)},
                          row.ops_before,
                          operand_of(row.operand),
                          known(row.dtype),
                          row.loss,
                          {row.norm, row.nan_count, row.infinity_count, row.sketch}});
    }
    return layers;
}

Symbol StepReader::name(NameId id) const {
    require(static_cast<std::size_t>(id) < names_.size(), "a name is missing");
    return names_[static_cast<std::size_t>(id)];
}

Operand StepReader::operand_of(const OperandRow& row) const {
    return {row.hash, name(row.layout), row.buffer, row.buffer_is_new == Flag::yes,
            row.fills_buffer == Flag::yes};
}

}  // namespace twinrun
