#include "core/session/hdf5_types.h"

#include <map>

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
    if (dtype == DType::float16 || dtype == DType::bfloat16) {
        return short_float(dtype == DType::float16 ? 5 : 8);
    }
    require(dtype != DType::other, "a tensor has a type that cannot be stored");
    const std::map<DType, hid_t> native{
        {DType::float32, H5T_NATIVE_FLOAT}, {DType::float64, H5T_NATIVE_DOUBLE},
        {DType::int8, H5T_NATIVE_INT8},     {DType::uint8, H5T_NATIVE_UINT8},
        {DType::int16, H5T_NATIVE_INT16},   {DType::int32, H5T_NATIVE_INT32},
        {DType::int64, H5T_NATIVE_INT64}};
    return dtype == DType::boolean ? boolean() : copy_of(native.at(dtype));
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
