#pragma once

#include <cstdint>

namespace twinrun {

/// For a tensor, this covers its values, shape and dtype, and not its memory layout.
enum class Hash : std::uint64_t {
    absent = 0,
    unread = 1,  ///< A kind of tensor whose values the probe cannot read.
    /// In a brief step: the probe did not read it here, and reads what becomes of it later.
    skipped = 2,
};

/// A sum of hashes ignores their order.
constexpr Hash operator+(Hash a, Hash b) {
    return static_cast<Hash>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

}  // namespace twinrun
