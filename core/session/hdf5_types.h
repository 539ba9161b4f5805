#pragma once

#include <concepts>

#include "core/session/hdf5_handle.h"
#include "core/trace/step.h"

namespace twinrun::hdf5 {

/// Types as h5py knows them: its bool, NumPy's float16, and bfloat16 as a short float32.
Handle type_of(DType dtype);

/// Strings have a fixed length: HDF5 keeps other strings in a heap that has no checksum, and
/// crashes or hangs if that is damaged.
Handle string_type(std::size_t bytes);

/// The length of a fixed-length string type, and 0 for any other type.
std::size_t string_bytes(const Handle& type);

/// The text without the zeros that pad it to its fixed length.
std::string unpadded(std::string_view text);

template <class Enum>
Handle enum_type() {
    static_assert(sizeof(Enum) == 1);
    Handle type(H5Tenum_create(H5T_NATIVE_UINT8));
    for (const Enum value : all_values<Enum>()) {
        check(H5Tenum_insert(*type, name_of(value).c_str(), &value));
    }
    return type;
}

/// A bool in a file. A damaged file may hold any byte there, which a C++ bool must not.
enum class Flag : std::int8_t { no, yes };

template <class T>
Handle type_of() {
    if constexpr (requires { names_of(T{}); }) {
        return enum_type<T>();
    } else if constexpr (std::same_as<T, Flag>) {
        return type_of(DType::boolean);
    } else if constexpr (std::is_enum_v<T>) {
        return type_of<std::underlying_type_t<T>>();
    } else if constexpr (std::same_as<T, Sketch>) {
        const hsize_t size = Sketch().size();
        return Handle(H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &size));
    } else if constexpr (std::floating_point<T>) {
        return type_of(sizeof(T) == 4 ? DType::float32 : DType::float64);
    } else {
        Handle type(H5Tcopy(std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64));
        check(H5Tset_size(*type, sizeof(T)));
        return type;
    }
}

}  // namespace twinrun::hdf5
