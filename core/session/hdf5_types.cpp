#include "core/session/hdf5_types.h"

#include <algorithm>

namespace twinrun::hdf5 {
namespace {

Handle copy_of(hid_t type) {
    return Handle(H5Tcopy(type));
}

Handle short_float(std::size_t exponent_bits) {
    const std::size_t fraction_bits = 15 - exponent_bits;
    Handle type = copy_of(H5T_IEEE_F32LE);
    check(H5Tset_fields(*type, 15, fraction_bits, exponent_bits, 0, fraction_bits));
    check(H5Tset_size(*type, 2));
    check(H5Tset_ebias(*type, (1U << (exponent_bits - 1)) - 1));
    return type;
}

Handle boolean() {
    Handle type(H5Tenum_create(H5T_NATIVE_INT8));
    for (const Flag value : {Flag::no, Flag::yes}) {
        check(H5Tenum_insert(*type, value == Flag::yes ? "TRUE" : "FALSE", &value));
    }
    return type;
}

}  // namespace

Handle type_of(DType dtype) {
    switch (dtype) {
        case DType::float16:
            return short_float(5);
        case DType::bfloat16:
            return short_float(8);
        case DType::float32:
            return copy_of(H5T_NATIVE_FLOAT);
        case DType::float64:
            return copy_of(H5T_NATIVE_DOUBLE);
        case DType::boolean:
            return boolean();
        case DType::int8:
            return copy_of(H5T_NATIVE_INT8);
        case DType::uint8:
            return copy_of(H5T_NATIVE_UINT8);
        case DType::int16:
            return copy_of(H5T_NATIVE_INT16);
        case DType::int32:
            return copy_of(H5T_NATIVE_INT32);
        case DType::int64:
            return copy_of(H5T_NATIVE_INT64);
        case DType::other:
            break;
    }
    throw Failure("a tensor has a type that cannot be stored");
}

Handle string_type(std::size_t bytes) {
    Handle type = copy_of(H5T_C_S1);
    check(H5Tset_size(*type, std::max<std::size_t>(bytes, 1)));
    check(H5Tset_strpad(*type, H5T_STR_NULLPAD));
    check(H5Tset_cset(*type, H5T_CSET_UTF8));
    return type;
}

std::size_t string_bytes(const Handle& type) {
    return H5Tget_class(*type) == H5T_STRING && H5Tis_variable_str(*type) == 0 ? H5Tget_size(*type)
                                                                               : 0;
}

std::string unpadded(std::string_view text) {
    return std::string(text.substr(0, text.find_last_not_of('\0') + 1));
}

}  // namespace twinrun::hdf5
