#include "core/session/hdf5_dataset.h"

#include <algorithm>

namespace twinrun::hdf5 {

Handle make_space(const Shape& shape) {
    return Handle(shape.empty()
                      ? H5Screate(H5S_SCALAR)
                      : H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

hid_t Dataset::transfer() {
    // HDF5 allocates and zeroes its conversion buffers anew for every call. At its own 1 MiB, that
    // takes many times as long as moving a step's few rows.
    static const Handle settings = [] {
        Handle list(H5Pcreate(H5P_DATASET_XFER));
        check(H5Pset_buffer(*list, std::size_t{16} << 10, nullptr, nullptr));
        return list;
    }();
    return *settings;
}

Shape Dataset::shape() const {
    const Handle space(H5Dget_space(*handle_));
    Shape shape(check(H5Sget_simple_extent_ndims(*space)));
    check(H5Sget_simple_extent_dims(*space, shape.data(), nullptr));
    return shape;
}

std::size_t Dataset::count() const {
    return check(H5Sget_simple_extent_npoints(*Handle(H5Dget_space(*handle_))));
}

void Dataset::write_all(const Handle& type, const void* values) const {
    if (count() > 0) {
        check(H5Dwrite(*handle_, *type, H5S_ALL, H5S_ALL, transfer(), values));
    }
}

void Dataset::read_all(const Handle& type, void* values) const {
    if (count() > 0) {
        check(H5Dread(*handle_, *type, H5S_ALL, H5S_ALL, transfer(), values));
    }
}

void Dataset::append(const Handle& type, const void* values, const Shape& block) const {
    Shape size = shape();
    Shape start(size.size());
    start[0] = size[0];
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
        size[axis] = std::max(size[axis], start[axis] + block[axis]);
    }
    check(H5Dset_extent(*handle_, size.data()));
    if (std::ranges::count(block, 0) == 0) {
        check(H5Dwrite(*handle_, *type, *make_space(block), *select(start, block), transfer(),
                       values));
    }
}

std::vector<std::string> Dataset::read_strings() const {
    const Handle type = this->type();
    const std::size_t width = string_bytes(type);
    require(width > 0, "a list of names holds no text");
    std::string all(count() * width, '\0');
    read_all(type, all.data());
    std::vector<std::string> strings;
    for (std::string_view rest = all; !rest.empty(); rest.remove_prefix(width)) {
        strings.push_back(unpadded(rest.substr(0, width)));
    }
    return strings;
}

std::string Dataset::read_text() const {
    require(count() == 1, "a text is missing");
    return read_strings().front();
}

void Dataset::require_like(const Handle& type) const {
    const Handle stored = this->type();
    require(H5Tget_class(*stored) == H5Tget_class(*type) &&
                2 * H5Tget_size(*stored) >= H5Tget_size(*type),
            "a dataset has the wrong type");
}

Handle Dataset::select(const Shape& start, const Shape& block) const {
    Handle space(H5Dget_space(*handle_));
    check(
        H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, block.data(), nullptr));
    return space;
}

}  // namespace twinrun::hdf5
