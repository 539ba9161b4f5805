#include "core/session/distance_matrices.h"

#include <algorithm>
#include <bit>

#include "core/base/checksum.h"
#include "core/base/collect.h"

namespace twinrun {
namespace {

constexpr hsize_t chunk_cells = 2048;
constexpr hsize_t most_chunk_layers = 128;

std::string path_of(int level, const char* name) {
    return level == 0 ? name : "level" + std::to_string(level) + "/" + name;
}

/// Leaves out empty cells, so that widening a row does not change it.
std::uint64_t digest_of(const CellRow& row) {
    std::uint64_t sum = 1;
    for (std::size_t layer = 0; layer < row.size(); ++layer) {
        if (const Cell& cell = row[layer]; cell.measure != Measure::none) {
            sum += fold(fold(layer, static_cast<std::uint64_t>(cell.measure)),
                        std::bit_cast<std::uint64_t>(std::array{cell.absolute, cell.relative}));
        }
    }
    return sum;
}

template <class T>
void append_matrix(const hdf5::Dataset& matrix, std::span<const CellRow> rows, T Cell::* field) {
    const std::size_t width = std::ranges::max_element(rows, {}, &CellRow::size)->size();
    std::vector<T> block(rows.size() * width);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        std::ranges::transform(rows[row], block.begin() + row * width, field);
    }
    matrix.append(hdf5::type_of<T>(), block.data(), {rows.size(), width});
}

template <class T>
void read_matrix(const hdf5::Dataset& matrix, hsize_t first, std::span<CellRow> rows,
                 T Cell::* field) {
    const std::vector<T> block = matrix.read_rows<T>(hdf5::type_of<T>(), first, rows.size(), 2);
    const std::size_t width = block.size() / rows.size();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        rows[row].resize(width);
        for (std::size_t layer = 0; layer < width; ++layer) {
            rows[row][layer].*field = block[row * width + layer];
        }
    }
}

}  // namespace

DistanceMatrices::DistanceMatrices(int level, const hdf5::Shape& chunk, const auto& get)
    : measures_(get(path_of(level, "measure"), hdf5::type_of<Measure>(), chunk)),
      absolutes_(get(path_of(level, "absolute"), hdf5::type_of<float>(), chunk)),
      relatives_(get(path_of(level, "relative"), hdf5::type_of<float>(), chunk)),
      digests_(get(path_of(level, "digest"), hdf5::type_of<std::uint64_t>(), hdf5::Shape{512})) {}

DistanceMatrices DistanceMatrices::create(const hdf5::Group& layers, int level, std::size_t width) {
    const hsize_t chunk_layers = std::clamp<hsize_t>(width, 1, most_chunk_layers);
    const hsize_t chunk_rows = std::min(chunk_cells / chunk_layers, hsize_t{64});
    return {level,
            {chunk_rows, chunk_layers},
            [&](const std::string& path, const hdf5::Handle& type, const hdf5::Shape& chunk) {
                return layers.create_growing(path, type, chunk);
            }};
}

DistanceMatrices DistanceMatrices::open(const hdf5::Group& layers, int level) {
    return {level, {}, [&](const std::string& path, const auto&... /*how_to_create*/) {
                return layers.dataset(path);
            }};
}

bool DistanceMatrices::exists(const hdf5::Group& layers, int level) {
    return layers.has(path_of(level, "digest"));
}

void DistanceMatrices::append(std::span<const CellRow> rows) const {
    if (rows.empty()) {
        return;
    }
    append_matrix(measures_, rows, &Cell::measure);
    append_matrix(absolutes_, rows, &Cell::absolute);
    append_matrix(relatives_, rows, &Cell::relative);
    const auto digests = collect(rows, digest_of);
    digests_.append(hdf5::type_of<std::uint64_t>(), digests.data(), {digests.size()});
}

std::vector<CellRow> DistanceMatrices::read(std::int64_t first, std::int64_t count) const {
    const auto digests =
        digests_.read_rows<std::uint64_t>(hdf5::type_of<std::uint64_t>(), first, count);
    std::vector<CellRow> rows(digests.size());
    if (!rows.empty()) {
        read_matrix(measures_, first, std::span(rows), &Cell::measure);
        read_matrix(absolutes_, first, std::span(rows), &Cell::absolute);
        read_matrix(relatives_, first, std::span(rows), &Cell::relative);
    }
    hdf5::require(std::ranges::equal(rows, digests, {}, digest_of),
                  "its layers' distances do not match their checksum");
    return rows;
}

}  // namespace twinrun
