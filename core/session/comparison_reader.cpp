#include "core/session/comparison_reader.h"

#include <algorithm>

#include "core/session/distance_matrices.h"
#include "core/session/growth_table.h"
#include "core/trace/digest.h"

namespace twinrun {

using hdf5::require;

ComparisonReader::ComparisonReader(hdf5::Group group)
    : group_(std::move(group)),
      layers_(group_.group("layers")),
      pairs_(group_.dataset("steps")),
      marks_(group_.dataset("ops")) {
    const auto names = layers_.dataset("name").read_strings();
    const auto roles = layers_.dataset("role").read_strings();
    require(names.size() == roles.size(), "its list of layers is incomplete");
    for (std::size_t layer = 0; layer < names.size(); ++layer) {
        keys_.push_back({Symbol(names[layer]), hdf5::named<Role>(roles[layer])});
    }
    require(digest(keys_) == layers_.get<std::uint64_t>("digest"),
            "its list of layers does not match its checksum");
    if (pairs_.size() > 0) {
        first_step_ = pairs_.read(0, 1).front().step_a;
        require(first_step_ >= 0 && first_step_ < StepRange{}.last, "its first step is not one");
    }
}

ComparisonOverview ComparisonReader::overview() const {
    ComparisonOverview overview{group_.dataset("report").read_text(), read_growth(group_, "growth"),
                                group_.dataset("harmless").read<SuspectId>()};
    require(digest(overview) == group_.get<std::uint64_t>("digest"),
            "its report does not match its checksum");
    return overview;
}

std::optional<StepComparison> ComparisonReader::step(StepIndex step) const {
    if (step < first_step_ || std::cmp_greater_equal(step - first_step_, pairs_.size())) {
        return std::nullopt;
    }
    const layout::PairRow row = pairs_.read(step - first_step_, 1).front();
    const auto marks = marks_.read(row.ops.first, row.ops.count);
    StepComparison comparison{row.step_a, row.step_b, {marks.begin(), marks.end()}};
    require(digest(comparison) == row.digest && row.step_a == step &&
                std::ranges::all_of(comparison.ops, is_known<OpMark>, &MarkedOp::mark),
            "the comparison of step " + std::to_string(step) + " does not match its checksum");
    return comparison;
}

DistanceGrid ComparisonReader::distances(StepRange steps) const {
    const std::int64_t all = DistanceMatrices::open(layers_, 0).rows();
    const std::int64_t begin = std::clamp<std::int64_t>(steps.first - first_step_, 0, all);
    const std::int64_t end = std::clamp<std::int64_t>(steps.last - first_step_ + 1, begin, all);
    int level = 0;
    std::int64_t stride = 1;
    while (end - begin > DistanceMatrices::most_rows_at_once * stride) {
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
