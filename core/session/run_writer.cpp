#include "core/session/run_writer.h"

#include <numeric>

#include "core/session/group_fields.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

using namespace layout;
using namespace hdf5;

/// Whether any of the op's rare fields differs from its default.
bool has_rare_fields(const OpRecord& op) {
    const auto digest_of_rare_fields = [](const OpRecord& record) {
        std::uint64_t state = 0;
        visit_fields(record, [&]<const Field & field>(const auto& value) {
            if constexpr (field.storage == Storage::rare) {
                state = fold_value(state, value, {});
            }
        });
        return state;
    };
    static const std::uint64_t of_defaults = digest_of_rare_fields({});
    return digest_of_rare_fields(op) != of_defaults;
}

}  // namespace

/// Puts what does not fit in a row into the run's other tables, and returns the cell that finds it.
class RunWriter::Links {
public:
    explicit Links(RunWriter& writer) : writer_(&writer) {}

    NameId to_cell(const Named auto& name, const char* /*column*/) {
        const auto [entry, is_new] = writer_->name_ids_.try_emplace(
            name.symbol(), static_cast<NameId>(writer_->names_.size()));
        if (is_new) {
            writer_->names_.push_back(name.text());
        }
        return entry->second;
    }

    template <class T>
    Slice to_cell(const std::vector<T>& items, const char* column) {
        Table& table = writer_->tables_[column];
        const std::uint64_t first = table.size();
        for (const T& item : items) {
            pack(item, table.pending, *this);
        }
        return table.rows_since(first);
    }

    std::uint32_t to_cell(const std::vector<Operand>& operands, const char* /*column*/) {
        return static_cast<std::uint32_t>(to_cell<Operand>(operands, "operands").count);
    }

    std::uint64_t to_cell(const std::shared_ptr<const Tensor>& tensor, const char* /*column*/) {
        return tensor_digests.emplace_back(tensor ? digest(*tensor) : 0);
    }

    /// Equal sketches share a number, as those of a block and of its last layer do.
    SketchNumber to_cell(const Sketch& sketch, const char* /*column*/) {
        static const Sketch zeros{};
        const auto bytes = std::as_bytes(std::span(sketch));
        if (std::ranges::equal(bytes, std::as_bytes(std::span(zeros)))) {
            return {};
        }
        const auto [entry, is_new] = sketches_.try_emplace(
            std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
            static_cast<SketchNumber>(sketches_.size() + 1));
        if (is_new) {
            Bytes& sums = writer_->tables_["sketch_sums"].pending;
            sums.insert(sums.end(), bytes.begin(), bytes.end());
        }
        return entry->second;
    }

    std::vector<std::uint64_t> tensor_digests;

private:
    RunWriter* writer_;
    std::unordered_map<std::string_view, SketchNumber> sketches_;  ///< It points into the step.
};

RunWriter::RunWriter(Group group) : group_(std::move(group)), tables_(group_, nullptr) {}

void RunWriter::add(const Step& step, StoredTensors& stored) {
    Links links(*this);
    const Table& operands = tables_["operands"];
    Table& rare_fields = tables_["rare_fields"];
    const std::uint64_t first_operand = operands.size();
    const Table& sketch_sums = tables_["sketch_sums"];
    const std::uint64_t first_sum = sketch_sums.size();
    const std::uint64_t first_rare = rare_fields.size();
    for (std::uint32_t op = 0; op < step.ops.size(); ++op) {
        if (has_rare_fields(step.ops[op])) {
            pack(RareFieldsOwner{op}, rare_fields.pending, links);
            pack<Columns::rare>(step.ops[op], rare_fields.pending, links);
        }
    }
    Bytes own_columns;
    pack(step, own_columns, links);
    Bytes& row = tables_["steps"].pending;
    pack(StepIndexRow{operands.rows_since(first_operand), rare_fields.rows_since(first_rare),
                      std::accumulate(links.tensor_digests.begin(), links.tensor_digests.end(),
                                      digest(step), fold)},
         row, links);
    pack(SketchesOfStep{sketch_sums.rows_since(first_sum)}, row, links);
    row.insert(row.end(), own_columns.begin(), own_columns.end());
    tables_.flush_large_ones();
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

void RunWriter::finish(const RunOverview& overview) {
    tables_.flush();
    group_.write_strings("trace/names", names_, {names_.size()});

    const RunInfo& info = overview.info;
    std::vector<std::string> settings;
    std::vector<Flag> picks_kernels;
    for (const Setting& setting : info.settings) {
        settings.insert(settings.end(), {setting.name, setting.value});
        picks_kernels.push_back(static_cast<Flag>(setting.picks_kernels));
    }
    group_.write_strings("settings", settings, {info.settings.size(), 2});
    group_.write("settings_pick_kernels", picks_kernels);

    std::vector<std::string> loss_names;
    std::vector<Precision> precisions;
    for (const ScalarSeries& curve : overview.losses) {
        loss_names.push_back(curve.name);
        group_.write("losses/" + escaped(curve.name), curve.values);
        if (info.kind == RunKind::log) {
            group_.write("loss_steps/" + escaped(curve.name), curve.steps);
        }
        precisions.push_back(curve.precision);
    }
    write_table(group_, "loss_precisions", precisions);
    group_.write_strings("loss_names", loss_names, {loss_names.size()});

    group_.write("world", std::vector{info.world_size, info.ranks_on_node});
    write_fields(group_, overview);
    group_.set("digest", digest(overview));
}

}  // namespace twinrun
