#include "core/session/comparison_reader.h"

#include <algorithm>

#include "core/session/distance_matrices.h"
#include "core/session/group_fields.h"
#include "core/trace/digest.h"

namespace twinrun {

using namespace hdf5;

ComparisonReader::ComparisonReader(Group group)
    : group_(std::move(group)),
      layers_(group_.group("layers")),
      pairs_(Table::open<Columns::common, layout::PairRow>(group_, "steps", missing_)),
      marks_(Table::open<Columns::common, MarkedOp>(group_, "ops", missing_)) {
    const auto names = layers_.dataset("name").read_strings();
    const auto roles = layers_.dataset("role").read_strings();
    require(names.size() == roles.size(), "its list of layers is incomplete");
    for (std::size_t layer = 0; layer < names.size(); ++layer) {
        keys_.push_back({LayerName(Symbol(names[layer])), named<Role>(roles[layer])});
    }
    require(digest(keys_) == layers_.get<std::uint64_t>("digest"),
            "its list of layers does not match its checksum");
    if (pairs_.size() > 0) {
        first_step_ = pair_at(0).step_a;
        require(first_step_ >= 0 && first_step_ < StepRange{}.last, "its first step is not one");
    }
}

layout::PairRow ComparisonReader::pair_at(std::uint64_t row) const {
    return pairs_.read({row, 1}, missing_).unpack_all<layout::PairRow>(no_links).front();
}

ComparisonOverview ComparisonReader::overview() const {
    ComparisonOverview overview;
    MissingFields missing;
    read_fields(group_, overview, missing);
    require(digest(overview, missing) == group_.get<std::uint64_t>("digest"),
            "its report does not match its checksum");
    return overview;
}

std::optional<StepComparison> ComparisonReader::step(StepIndex step) const {
    if (step < first_step_ || std::cmp_greater_equal(step - first_step_, pairs_.size())) {
        return std::nullopt;
    }
    const layout::PairRow row = pair_at(step - first_step_);
    StepComparison comparison{row.step_a, row.step_b,
                              marks_.read(row.ops, missing_).unpack_all<MarkedOp>(no_links)};
    require(digest(comparison, missing_) == row.digest && row.step_a == step,
            "the comparison of step " + std::to_string(step) + " does not match its checksum");
    return comparison;
}

DistanceGrid ComparisonReader::distances(StepRange steps) const {
    const std::int64_t all = DistanceMatrices::open(layers_, 0).rows();
    const std::int64_t begin = std::clamp<std::int64_t>(steps.first - first_step_, 0, all);
    const std::int64_t end = std::clamp<std::int64_t>(steps.last - first_step_ + 1, begin, all);
    int level = 0;
    std::int64_t stride = 1;
    // Format 1 has no level of fewer than 2,048 rows, however many layers there are.
    while (
        end - begin > most_rows_of(keys_.size()) * stride &&
        (end - begin > most_rows_of(0) * stride || DistanceMatrices::exists(layers_, level + 1))) {
        ++level;
        stride *= DistanceMatrices::coarsening;
    }
    const std::int64_t first_row = begin / stride;
    const std::int64_t end_row = (end + stride - 1) / stride;
    return {first_step_ + first_row * stride, std::min(all, end_row * stride) - first_row * stride,
            stride, keys_,
            DistanceMatrices::open(layers_, level).read(first_row, end_row - first_row)};
}

}  // namespace twinrun
