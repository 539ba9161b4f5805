#pragma once

#include "core/session/hdf5_dataset.h"

namespace twinrun::hdf5 {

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
    [[nodiscard]] Table<T> create_table(const std::string& path) const {
        constexpr hsize_t chunk_bytes = 16384;
        return Table<T>(create_growing(path, type_of<T>(), {chunk_bytes / sizeof(T)}));
    }

    template <class T>
    void write(const std::string& path, const std::vector<T>& values) const {
        const Handle type = type_of<T>();
        create(path, type, {values.size()}).write_all(type, values.data());
    }

    void write_strings(const std::string& path, const std::vector<std::string>& strings,
                       const Shape& shape) const;

    /// Gives the object at `target`, a path from the file's root, a second name.
    void link(const std::string& path, const std::string& target) const;

    template <class T>
    void set(const char* attribute, const T& value) const {
        if constexpr (std::same_as<T, std::string>) {
            const char* const text = value.c_str();
            write_attribute(attribute, string_type(), static_cast<const void*>(&text));
        } else {
            write_attribute(attribute, type_of<T>(), &value);
        }
    }

    void flush() const;

    [[nodiscard]] std::string path() const;
    [[nodiscard]] bool has(const std::string& path) const;
    [[nodiscard]] bool has_attribute(const char* attribute) const;
    [[nodiscard]] Group group(const std::string& path) const;

    /// Refuses what would make HDF5 read other files, run filters, or allocate more than the file
    /// holds.
    [[nodiscard]] Dataset dataset(const std::string& path) const;

    template <class T>
    [[nodiscard]] T get(const char* attribute) const {
        if constexpr (std::same_as<T, std::string>) {
            char* text = nullptr;
            read_attribute(attribute, string_type(), static_cast<void*>(&text));
            return take_string(text);
        } else {
            T value{};
            read_attribute(attribute, type_of<T>(), &value);
            return value;
        }
    }

private:
    void write_attribute(const char* name, const Handle& type, const void* value) const;
    void read_attribute(const char* name, const Handle& type, void* value) const;

    Handle handle_;
};

}  // namespace twinrun::hdf5
