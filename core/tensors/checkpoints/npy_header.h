#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace twinrun {

struct NpyHeader {
    std::string descriptor;  ///< Such as "<f4", or the whole list of a structured type.
    bool fortran_order = false;
    std::vector<std::int64_t> shape;
};

/// Reads the Python dict at the start of a .npy file. Returns nothing if it is not valid.
std::optional<NpyHeader> parse_npy_header(std::string_view text);

}  // namespace twinrun
