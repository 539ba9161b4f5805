#pragma once

#include "core/session/hdf5_dataset.h"

namespace twinrun::hdf5 {

/// The largest dataset that is read. A dataset is also never larger than its file.
constexpr hsize_t most_dataset_bytes = hsize_t{16} << 30;

template <class Enum>
Enum named(const std::string& name) {
    for (const Enum value : all_values<Enum>()) {
        if (name_of(value) == name) {
            return value;
        }
    }
    throw Failure("it holds an unknown name");
}

/// A group or a whole file. Paths are relative to it, and missing parent groups are made.
class Group {
public:
    explicit Group(Handle handle) : handle_(std::move(handle)) {}

    [[nodiscard]] Group create_group(const std::string& path) const;
    [[nodiscard]] Dataset create(const std::string& path, const Handle& type,
                                 const Shape& shape) const;

    /// Starts empty. Unfiltered: appending to a compressed chunk rewrites it elsewhere each time.
    [[nodiscard]] Dataset create_growing(const std::string& path, const Handle& type,
                                         const Shape& chunk) const;

    template <class T>
    void write(const std::string& path, const std::vector<T>& values) const {
        const Handle type = type_of<T>();
        create(path, type, {values.size()}).write_all(type, values.data());
    }

    void write_strings(const std::string& path, const std::vector<std::string>& strings,
                       const Shape& shape) const;
    void write_text(const std::string& path, const std::string& text) const {
        write_strings(path, {text}, {});
    }
    void write_tensor(const std::string& path, const Tensor& tensor) const;

    /// Does nothing if there is no such path.
    void remove(const std::string& path) const;

    /// Gives the object at `target`, a path from the file's root, a second name.
    void link(const std::string& path, const std::string& target) const;

    template <class T>
    void set(const char* attribute, const T& value) const {
        if constexpr (std::same_as<T, std::string>) {
            write_attribute(attribute, string_type(value.size()), value.c_str());
        } else {
            write_attribute(attribute, type_of<T>(), &value);
        }
    }

    void close_file() { handle_.close_file(); }

    [[nodiscard]] std::string path() const;
    [[nodiscard]] hsize_t file_size() const;
    [[nodiscard]] bool has(const std::string& path) const;
    [[nodiscard]] bool has_attribute(const char* attribute) const;
    [[nodiscard]] Group group(const std::string& path) const;

    /// Refuses what would make HDF5 read other files, run filters, or allocate more than the file
    /// holds.
    [[nodiscard]] Dataset dataset(const std::string& path) const;

    /// Fails unless the tensor has the `expected` digest.
    [[nodiscard]] Tensor read_tensor(const std::string& path, DType dtype,
                                     std::uint64_t expected) const;

    template <class T>
    [[nodiscard]] T get(const char* attribute) const {
        T value{};
        check(H5Aread(*open_attribute(attribute), *type_of<T>(), &value));
        return value;
    }

    /// Empty if the attribute holds no text of a fixed length.
    [[nodiscard]] std::string get_text(const char* attribute) const;

    template <class Enum>
    [[nodiscard]] Enum get_named(const char* attribute) const {
        return named<Enum>(get_text(attribute));
    }

private:
    void write_attribute(const char* name, const Handle& type, const void* value) const;
    [[nodiscard]] Handle open_attribute(const char* name) const;

    Handle handle_;
};

/// Limits the total that a loop over datasets reads, since many names may link to one large
/// dataset.
class Allowance {
public:
    explicit Allowance(const Group& group) : left_(2 * group.file_size()) {}

    template <class T>
    void take(const std::vector<T>& read) {
        require(read.size() * sizeof(T) <= left_, "it claims to hold more than the file does");
        left_ -= read.size() * sizeof(T);
    }

private:
    hsize_t left_;
};

}  // namespace twinrun::hdf5
