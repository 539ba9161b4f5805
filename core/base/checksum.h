#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace twinrun {

/// Folds a word into a running checksum. A bijection in each argument, so one changed word always
/// changes the result.
constexpr std::uint64_t fold(std::uint64_t state, std::uint64_t word) {
    state = (state ^ word) * 0xff51afd7ed558ccd + 0x2545f4914f6cdd1d;
    state = (state ^ (state >> 32)) * 0xc4ceb9fe1a85ec53;
    return state ^ (state >> 29);
}

/// Detects damage, but not forgery. Unlike Fletcher's checksum, it is not zero for zeroed data.
std::uint64_t checksum(std::span<const std::byte> bytes);

inline std::uint64_t checksum(std::string_view text) {
    return checksum(std::as_bytes(std::span(text)));
}

}  // namespace twinrun
