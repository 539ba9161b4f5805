#pragma once

#include <string>
#include <vector>

#include "core/session/hdf5_types.h"

namespace twinrun::hdf5 {

using Shape = std::vector<hsize_t>;

Handle make_space(const Shape& shape);

class Dataset {
public:
    explicit Dataset(Handle handle) : handle_(std::move(handle)) {}

    [[nodiscard]] Handle type() const { return Handle(H5Dget_type(*handle_)); }
    [[nodiscard]] Shape shape() const;
    [[nodiscard]] std::size_t count() const;

    void write_all(const Handle& type, const void* values) const;
    void read_all(const Handle& type, void* values) const;

    /// Grows a chunked dataset by a block of rows, and widens it to that block if need be.
    void append(const Handle& type, const void* values, const Shape& block) const;

    /// Reads rows of a table or, with rank 2, of a matrix. `T` has the size of `type`, or is a
    /// byte.
    template <class T>
    [[nodiscard]] std::vector<T> read_rows(const Handle& type, hsize_t first, hsize_t rows,
                                           std::size_t rank = 1) const {
        require_like(type);
        Shape block = shape();
        require(block.size() == rank && first <= block[0] && rows <= block[0] - first,
                "a table is shorter than its index says");
        block[0] = rows;
        std::vector<T> values((rank == 1 ? rows : rows * block[1]) * H5Tget_size(*type) /
                              sizeof(T));
        if (!values.empty()) {
            Shape start(rank);
            start[0] = first;
            check(H5Dread(*handle_, *type, *make_space(block), *select(start, block), transfer(),
                          values.data()));
        }
        return values;
    }

    template <class T>
    [[nodiscard]] std::vector<T> read() const {
        return read_rows<T>(type_of<T>(), 0, count());
    }

    /// In row-major order.
    [[nodiscard]] std::vector<std::string> read_strings() const;
    [[nodiscard]] std::string read_text() const;

    /// Refuses a stored type so much smaller than `type` that reading it could exhaust the memory.
    void require_like(const Handle& type) const;

private:
    static hid_t transfer();
    [[nodiscard]] Handle select(const Shape& start, const Shape& block) const;

    Handle handle_;
};

}  // namespace twinrun::hdf5
