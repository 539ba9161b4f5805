#pragma once

#include <cstdint>
#include <string_view>

namespace twinrun::cli {

/// Returns the bytes in a size such as "512KiB" or "1.5GB". A number without a unit is in MiB.
std::uint64_t parse_budget(std::string_view text);

}  // namespace twinrun::cli
