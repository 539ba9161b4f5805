#pragma once

#include "core/session/hdf5_group.h"
#include "core/session/rows.h"

namespace twinrun::hdf5 {

/// The `links` of rows whose columns are all numbers, and so need no conversion.
struct NoLinks {};
constexpr NoLinks no_links;

/// The type of a row of `T`, which is a record or a single value. The columns of `Extra` records
/// come before those of `T`.
template <Columns Which, class T, class... Extra>
Handle row_type(std::optional<Handle> stored, MissingFields& missing) {
    if constexpr (Record<T>) {
        RowType type(std::move(stored), missing);
        (type.add(Extra()), ...);
        type.add<Which>(T());
        return type.finish();
    } else {
        return type_of<CellFor<T>>();
    }
}

/// A one-dimensional dataset that grows by rows. They are packed into `pending` and wait there,
/// because HDF5 takes as long to append one row as to append a whole chunk.
class Table {
public:
    template <Columns Which, class... Parts>
    static Table create(const Group& group, const std::string& path) {
        constexpr hsize_t chunk_bytes = 4096;  // Even a table of one row takes a whole chunk.
        MissingFields none;
        Handle type = row_type<Which, Parts...>({}, none);
        Dataset dataset = group.create_growing(path, type, {chunk_bytes / H5Tget_size(*type)});
        return {std::move(dataset), std::move(type)};
    }

    /// Adds the fields that the stored rows lack to `missing`.
    template <Columns Which, class... Parts>
    static Table open(const Group& group, const std::string& path, MissingFields& missing) {
        Dataset dataset = group.dataset(path);
        Handle type = row_type<Which, Parts...>(dataset.type(), missing);
        return {std::move(dataset), std::move(type)};
    }

    /// Includes the pending rows.
    [[nodiscard]] std::uint64_t size() const { return stored_rows_ + pending.size() / row_bytes_; }

    /// The rows that were added since the table had `earlier_size`.
    [[nodiscard]] Slice rows_since(std::uint64_t earlier_size) const {
        return size() == earlier_size ? Slice() : Slice{earlier_size, size() - earlier_size};
    }

    void flush() {
        if (!pending.empty()) {
            dataset_.append(type_, pending.data(), {pending.size() / row_bytes_});
            stored_rows_ = size();
            pending.clear();
        }
    }

    /// Flushes once that is worth a call into HDF5.
    void flush_if_large() {
        if (pending.size() >= block_bytes) {
            flush();
        }
    }

    /// Reads a block ahead if rows are asked for in order.
    [[nodiscard]] Rows read(Slice rows, const MissingFields& missing) const;

    Bytes pending;

private:
    static constexpr std::size_t block_bytes = std::size_t{256} << 10;

    Table(Dataset dataset, Handle type)
        : dataset_(std::move(dataset)),
          type_(std::move(type)),
          row_bytes_(H5Tget_size(*type_)),
          stored_rows_(dataset_.count()) {}

    Dataset dataset_;
    Handle type_;
    std::size_t row_bytes_;
    std::uint64_t stored_rows_;
    mutable Bytes block_;
    mutable std::uint64_t first_row_of_block_ = 0;
    mutable std::uint64_t next_row_ = 0;
};

/// Writes a table in one piece.
template <class T>
void write_table(const Group& group, const std::string& path, const std::vector<T>& values) {
    MissingFields none;
    const Handle type = row_type<Columns::common, T>({}, none);
    Bytes rows;
    rows.reserve(values.size() * H5Tget_size(*type));
    for (const T& value : values) {
        pack(value, rows, no_links);
    }
    group.create(path, type, {values.size()}).write_all(type, rows.data());
}

template <class T>
std::vector<T> read_table(const Group& group, const std::string& path, MissingFields& missing) {
    const Table table = Table::open<Columns::common, T>(group, path, missing);
    return table.read({0, table.size()}, missing).template unpack_all<T>(no_links);
}

}  // namespace twinrun::hdf5
