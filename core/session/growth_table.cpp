#include "core/session/growth_table.h"

#include <algorithm>

namespace twinrun {
namespace {

// The rows lie in memory as they do in the file. Converting them is what HDF5 is slowest at, and a
// log can have millions.
#pragma pack(push, 1)
struct DistanceRow {
    Measure measure;
    double absolute;
    double relative;
};

struct GrowthRow {
    StepIndex step;
    std::array<DistanceRow, 4> distances;
};
#pragma pack(pop)

constexpr std::array<std::pair<const char*, Distance GrowthPoint::*>, 4> columns{
    {{"loss", &GrowthPoint::loss},
     {"outputs", &GrowthPoint::outputs},
     {"gradients", &GrowthPoint::gradients},
     {"weights", &GrowthPoint::weights}}};

hdf5::Handle row_type() {
    using namespace hdf5;
    const Handle distance(H5Tcreate(H5T_COMPOUND, sizeof(DistanceRow)));
    check(H5Tinsert(*distance, "measure", offsetof(DistanceRow, measure), *type_of<Measure>()));
    check(H5Tinsert(*distance, "absolute", offsetof(DistanceRow, absolute), *type_of<double>()));
    check(H5Tinsert(*distance, "relative", offsetof(DistanceRow, relative), *type_of<double>()));
    Handle row(H5Tcreate(H5T_COMPOUND, sizeof(GrowthRow)));
    check(H5Tinsert(*row, "step", offsetof(GrowthRow, step), *type_of<StepIndex>()));
    for (std::size_t column = 0; column < columns.size(); ++column) {
        check(H5Tinsert(*row, columns[column].first,
                        offsetof(GrowthRow, distances) + column * sizeof(DistanceRow), *distance));
    }
    return row;
}

}  // namespace

void write_growth(const hdf5::Group& group, const std::string& path,
                  const std::vector<GrowthPoint>& growth) {
    std::vector<GrowthRow> rows(growth.size());
    std::ranges::transform(growth, rows.begin(), [](const GrowthPoint& point) {
        GrowthRow row{point.step, {}};
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const Distance& distance = point.*columns[column].second;
            row.distances[column] = {distance.measure, distance.absolute, distance.relative};
        }
        return row;
    });
    const hdf5::Handle type = row_type();
    group.create(path, type, {rows.size()}).write_all(type, rows.data());
}

std::vector<GrowthPoint> read_growth(const hdf5::Group& group, const std::string& path) {
    const hdf5::Dataset dataset = group.dataset(path);
    const auto rows = dataset.read_rows<GrowthRow>(row_type(), 0, dataset.count());
    std::vector<GrowthPoint> growth(rows.size());
    std::ranges::transform(rows, growth.begin(), [](const GrowthRow& row) {
        GrowthPoint point{row.step};
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const DistanceRow distance = row.distances[column];
            if (!is_known(distance.measure)) {
                throw hdf5::Failure("a table holds an unknown value");
            }
            point.*
                columns[column].second = {distance.measure, distance.absolute, distance.relative};
        }
        return point;
    });
    return growth;
}

}  // namespace twinrun
