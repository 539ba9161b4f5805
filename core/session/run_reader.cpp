#include "core/session/run_reader.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/session/group_fields.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

using namespace layout;
using namespace hdf5;

bool is_a_step(StepIndex step) {
    return StepRange().contains(step);
}

std::vector<Setting> read_settings(const Group& run) {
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

std::vector<ScalarSeries> read_losses(const Group& run, MissingFields& missing) {
    const auto names = run.dataset("loss_names").read_strings();
    const auto precisions = read_table<Precision>(run, "loss_precisions", missing);
    require(names.size() == precisions.size() &&
                std::set(names.begin(), names.end()).size() == names.size(),
            "its list of losses is wrong");
    const bool has_own_steps = run.has("loss_steps");
    Allowance allowance(run);
    std::vector<ScalarSeries> losses;
    for (const std::string& name : names) {
        ScalarSeries loss{name,
                          run.dataset("losses/" + escaped(name)).read<double>(),
                          {},
                          precisions[losses.size()]};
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

RunOverview read_run_overview(const Group& run) {
    const auto world = run.dataset("world").read<std::int32_t>();
    require(world.size() == 2, "its number of ranks is missing");
    MissingFields missing;
    RunOverview overview{.info = {.world_size = world[0], .ranks_on_node = world[1]}};
    // Not in the braces: if a later member's initialiser throws, GCC 12 frees a nested one twice.
    overview.info.settings = read_settings(run);
    overview.losses = read_losses(run, missing);
    read_fields(run, overview, missing);
    require(
        digest(overview, missing) == run.get<std::uint64_t>("digest") && is_a_step(overview.steps),
        "a run's losses or set-up do not match their checksum");
    return overview;
}

/// Fetches what a cell refers to from the run's other tables.
class StepReader::Links {
public:
    Links(const StepReader& reader, Slice operands, Slice sketch_sums)
        : reader_(&reader), operands_(reader.tables_["operands"].read(operands, reader.missing_)) {
        if (sketch_sums.count > 0) {
            sketch_sums_ = reader.tables_["sketch_sums"]
                               .read(sketch_sums, reader.missing_)
                               .unpack_all<double>(no_links);
        }
    }

    [[nodiscard]] Sketch sketch(SketchNumber number) const {
        Sketch sketch{};
        const std::size_t end = static_cast<std::size_t>(number) * sketch.size();
        require(end <= sketch_sums_.size(), "a sketch is missing");
        if (end > 0) {
            std::copy_n(&sketch_sums_[end - sketch.size()], sketch.size(), sketch.begin());
        }
        return sketch;
    }

    template <Named T>
    void from_cell(NameId id, T& name, const char* /*column*/) const {
        require(static_cast<std::size_t>(id) < reader_->names_.size(), "a name is missing");
        auto& known = reader_->names_[static_cast<std::size_t>(id)];
        name = std::get<T>(known).empty() ? std::get<T>(known) = T(std::get<Symbol>(known))
                                          : std::get<T>(known);
    }

    template <class T>
    void from_cell(Slice rows, std::vector<T>& items, const char* column) {
        items =
            reader_->tables_[column].read(rows, reader_->missing_).template unpack_all<T>(*this);
    }

    void from_cell(std::uint32_t count, std::vector<Operand>& operands, const char* /*column*/) {
        constexpr std::uint32_t most_unchecked = 4096;  // The count may be a damaged file's.
        operands.reserve(std::min(count, most_unchecked));
        while (operands.size() < count) {
            operands_.unpack(operands.emplace_back(), *this);
        }
    }

    void from_cell(std::uint64_t digest, const std::shared_ptr<const Tensor>& /*tensor*/,
                   const char* /*column*/) {
        tensor_digests.push_back(digest);
    }

    std::vector<std::uint64_t> tensor_digests;  ///< One for each layer record.

private:
    const StepReader* reader_;
    Rows operands_;
    std::vector<double> sketch_sums_;
};

StepReader::StepReader(Group run) : group_(std::move(run)), tables_(group_, &missing_) {
    for (const std::string& text : group_.dataset("trace/names").read_strings()) {
        names_.emplace_back(Symbol(text), Layout(), LayerName());
    }
}

Step StepReader::read(std::size_t row, const std::function<bool(std::size_t)>& wants_tensor) const {
    Rows stored = tables_["steps"].read({row, 1}, missing_);
    StepIndexRow index;
    stored.unpack(index, no_links);
    SketchesOfStep sketches;
    stored.unpack(sketches, no_links);
    Links links(*this, index.operands, sketches.sketch_sums);
    Step step;
    stored.unpack(step, links);
    for (Rows rare = tables_["rare_fields"].read(index.rare_fields, missing_); rare.has_more();) {
        RareFieldsOwner owner;
        rare.unpack(owner, links);
        require(owner.op < step.ops.size(), "an op is missing");
        rare.unpack<Columns::rare>(step.ops[owner.op], links);
    }
    const std::vector<std::uint64_t>& digests = links.tensor_digests;
    require(std::accumulate(digests.begin(), digests.end(), digest(step, missing_), fold) ==
                index.digest,
            "step " + std::to_string(row) + " does not match its checksum");
    TensorPaths paths(step.index);
    // Equal tensors take their room once in memory, as they do in the file.
    std::unordered_map<std::uint64_t, std::shared_ptr<const Tensor>> tensors;
    for (std::size_t layer = 0; layer < digests.size(); ++layer) {
        if (digests[layer] == 0) {
            continue;
        }
        if (const std::string path = paths.next(step.layers[layer].key); wants_tensor(layer)) {
            auto& tensor = tensors[digests[layer]];
            if (!tensor) {
                tensor = std::make_shared<Tensor>(
                    group_.read_tensor(path, step.layers[layer].dtype, digests[layer]));
            }
            step.layers[layer].tensor = tensor;
        }
    }
    return step;
}

}  // namespace twinrun
