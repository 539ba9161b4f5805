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

/// The word that `fold` was given, from its state and its result.
constexpr std::uint64_t unfold(std::uint64_t state, std::uint64_t folded) {
    // The two factors are the inverses of those above, modulo 2^64.
    folded = (folded ^ (folded >> 29) ^ (folded >> 58)) * 0x9cb4b2f8129337db;
    return (((folded ^ (folded >> 32)) - 0x2545f4914f6cdd1d) * 0x4f74430c22a54005) ^ state;
}
static_assert(unfold(3, fold(3, 0x123456789abcdef0)) == 0x123456789abcdef0);

/// Detects damage, but not forgery. Unlike Fletcher's checksum, it is not zero for zeroed data.
std::uint64_t checksum(std::span<const std::byte> bytes);

inline std::uint64_t checksum(std::string_view text) {
    return checksum(std::as_bytes(std::span(text)));
}

}  // namespace twinrun
