#include "core/session/hdf5_group.h"

#include <algorithm>

#include "core/trace/digest.h"

namespace twinrun::hdf5 {
namespace {

Handle link_creation() {
    Handle properties(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_create_intermediate_group(*properties, 1));
    check(H5Pset_char_encoding(*properties, H5T_CSET_UTF8));
    return properties;
}

Handle without_external_links(hid_t access_class) {
    Handle access(H5Pcreate(access_class));
    check(H5Pset_elink_cb(*access, [](auto... /*link*/) { return herr_t{-1}; }, nullptr));
    return access;
}

}  // namespace

Group Group::create_group(const std::string& path) const {
    // HDF5 1.10 crashes when it copies a group whose attributes are in dense storage, as more than
    // eight are by default.
    const Handle creation(H5Pcreate(H5P_GROUP_CREATE));
    check(H5Pset_attr_phase_change(*creation, 64, 64));
    return Group(
        Handle(H5Gcreate2(*handle_, path.c_str(), *link_creation(), *creation, H5P_DEFAULT)));
}

Dataset Group::create(const std::string& path, const Handle& type, const Shape& shape) const {
    return Dataset(Handle(H5Dcreate2(*handle_, path.c_str(), *type, *make_space(shape),
                                     *link_creation(), H5P_DEFAULT, H5P_DEFAULT)));
}

Dataset Group::create_growing(const std::string& path, const Handle& type,
                              const Shape& chunk) const {
    const int rank = static_cast<int>(chunk.size());
    const Handle space(
        H5Screate_simple(rank, Shape(rank, 0).data(), Shape(rank, H5S_UNLIMITED).data()));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(*creation, rank, chunk.data()));
    if (rank > 1) {
        // A matrix that widens would have holes, and a reader refuses one that is larger than its
        // file.
        check(H5Pset_alloc_time(*creation, H5D_ALLOC_TIME_EARLY));
    }
    return Dataset(Handle(H5Dcreate2(*handle_, path.c_str(), *type, *space, *link_creation(),
                                     *creation, H5P_DEFAULT)));
}

void Group::write_strings(const std::string& path, const std::vector<std::string>& strings,
                          const Shape& shape) const {
    std::size_t width = 1;
    for (const std::string& text : strings) {
        width = std::max(width, text.size());
    }
    std::string all;
    for (const std::string& text : strings) {
        all.append(text).append(width - text.size(), '\0');
    }
    const Handle type = string_type(width);
    create(path, type, shape).write_all(type, all.data());
}

void Group::write_tensor(const std::string& path, const Tensor& tensor) const {
    const Handle type = type_of(tensor.dtype);
    create(path, type, {tensor.shape.begin(), tensor.shape.end()})
        .write_all(type, tensor.bytes.data());
}

void Group::remove(const std::string& path) const {
    if (has(path)) {
        check(H5Ldelete(*handle_, path.c_str(), H5P_DEFAULT));
    }
}

void Group::link(const std::string& path, const std::string& target) const {
    check(H5Lcreate_hard(*handle_, target.c_str(), *handle_, path.c_str(), *link_creation(),
                         H5P_DEFAULT));
}

std::string Group::path() const {
    std::string name(check(H5Iget_name(*handle_, nullptr, 0)), '\0');
    check(H5Iget_name(*handle_, name.data(), name.size() + 1));
    return name;
}

hsize_t Group::file_size() const {
    hsize_t size = 0;
    check(H5Fget_filesize(*Handle(H5Iget_file_id(*handle_)), &size));
    return size;
}

bool Group::has(const std::string& path) const {
    // HDF5 fails, rather than says no, if a parent is missing.
    const Handle access = without_external_links(H5P_LINK_ACCESS);
    for (std::size_t end = 0; end != std::string::npos;) {
        end = path.find('/', end + 1);
        if (check(H5Lexists(*handle_, path.substr(0, end).c_str(), *access)) == 0) {
            return false;
        }
    }
    return true;
}

bool Group::has_attribute(const char* attribute) const {
    return check(H5Aexists(*handle_, attribute)) > 0;
}

Group Group::group(const std::string& path) const {
    const Handle access = without_external_links(H5P_GROUP_ACCESS);
    const hid_t id = H5Gopen2(*handle_, path.c_str(), *access);
    require(id >= 0, "its group " + path + " cannot be read");
    return Group(Handle(id));
}

Dataset Group::dataset(const std::string& path) const {
    const Handle access = without_external_links(H5P_DATASET_ACCESS);
    const hid_t id = H5Dopen2(*handle_, path.c_str(), *access);
    require(id >= 0, "its dataset " + path + " cannot be read");
    Dataset dataset{Handle(id)};

    const Handle creation(H5Dget_create_plist(id));
    require(H5Pget_layout(*creation) != H5D_VIRTUAL && H5Pget_external_count(*creation) == 0 &&
                H5Pget_nfilters(*creation) == 0,
            "its dataset " + path + " is filtered or stored in another file");

    hsize_t room = std::min(file_size(), most_dataset_bytes) /
                   std::max<std::size_t>(H5Tget_size(*Handle(H5Dget_type(id))), 1);
    if (const Shape shape = dataset.shape(); std::ranges::count(shape, 0) == 0) {
        for (const hsize_t size : shape) {
            room /= size;
        }
        require(room > 0,
                "its dataset " + path + " claims to be larger than the file, or than 16 GiB");
        require(H5Pget_layout(*creation) == H5D_CHUNKED || H5Dget_storage_size(id) > 0,
                "its dataset " + path + " was never written");
    }
    return dataset;
}

Tensor Group::read_tensor(const std::string& path, DType dtype, std::uint64_t expected) const {
    const Dataset stored = dataset(path);
    const Handle type = type_of(dtype);
    stored.require_like(type);
    const Shape shape = stored.shape();
    Tensor tensor{dtype, {shape.begin(), shape.end()}};
    tensor.bytes.resize(stored.count() * size_of(dtype));
    stored.read_all(type, tensor.bytes.data());
    require(digest(tensor) == expected && byte_count(dtype, tensor.shape) == tensor.bytes.size(),
            "its dataset " + path + " does not match its checksum");
    return tensor;
}

std::string Group::get_text(const char* attribute) const {
    const Handle opened = open_attribute(attribute);
    const Handle type(H5Aget_type(*opened));
    std::string text(string_bytes(type), '\0');
    if (!text.empty()) {
        check(H5Aread(*opened, *type, text.data()));
    }
    return unpadded(text);
}

void Group::write_attribute(const char* name, const Handle& type, const void* value) const {
    const Handle attribute(
        H5Acreate2(*handle_, name, *type, *make_space({}), H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(*attribute, *type, value));
}

Handle Group::open_attribute(const char* name) const {
    require(has_attribute(name), std::string("its attribute ") + name + " is missing");
    Handle attribute(H5Aopen(*handle_, name, H5P_DEFAULT));
    require(H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute))) == 1,
            std::string("its attribute ") + name + " is not a single value");
    return attribute;
}

}  // namespace twinrun::hdf5
