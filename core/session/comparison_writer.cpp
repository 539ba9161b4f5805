#include "core/session/comparison_writer.h"

#include "core/session/group_fields.h"
#include "core/trace/digest.h"

namespace twinrun {

using namespace hdf5;

ComparisonWriter::ComparisonWriter(Group group)
    : group_(std::move(group)),
      layers_(group_.create_group("layers")),
      pairs_(Table::create<Columns::common, layout::PairRow>(group_, "steps")),
      marks_(Table::create<Columns::common, MarkedOp>(group_, "ops")) {}

void ComparisonWriter::add(const StepComparison& step) {
    pack(layout::PairRow{step.step_a, step.step_b, {marks_.size(), step.ops.size()}, digest(step)},
         pairs_.pending, no_links);
    for (const MarkedOp& op : step.ops) {
        pack(op, marks_.pending, no_links);
    }
    if (step.distances) {
        unwritten_distances_.push_back(row_maker_.row_of(step.distances->layers));
    }
    if (pairs_.size() % 32 == 0) {
        flush();
    }
}

void ComparisonWriter::flush() {
    pairs_.flush();
    marks_.flush();
    if (!distances_) {
        distances_ = DistanceMatrices::create(layers_, 0, row_maker_.layers().size());
    }
    distances_->append(std::exchange(unwritten_distances_, {}));
}

void ComparisonWriter::finish(const ComparisonOverview& overview) {
    flush();
    write_coarser_levels();

    std::vector<std::string> names;
    std::vector<std::string> roles;
    for (const LayerKey& key : row_maker_.layers()) {
        names.push_back(key.name.text());
        roles.push_back(name_of(key.role));
    }
    layers_.write_strings("name", names, {names.size()});
    layers_.write_strings("role", roles, {roles.size()});
    layers_.set("digest", digest(row_maker_.layers()));

    write_fields(group_, overview);
    group_.set("digest", digest(overview));
}

void ComparisonWriter::write_coarser_levels() const {
    constexpr std::int64_t block = 64 * DistanceMatrices::coarsening;
    for (int level = 0;; ++level) {
        const auto finer = DistanceMatrices::open(layers_, level);
        if (finer.rows() <= most_rows_of(row_maker_.layers().size())) {
            return;
        }
        const auto coarser =
            DistanceMatrices::create(layers_, level + 1, row_maker_.layers().size());
        for (std::int64_t first = 0; first < finer.rows(); first += block) {
            DistanceGrid grid{.rows = finer.read(first, std::min(block, finer.rows() - first))};
            grid.coarsen(DistanceMatrices::coarsening);
            coarser.append(grid.rows);
        }
    }
}

}  // namespace twinrun
