#include "core/base/checksum.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace twinrun {

std::uint64_t checksum(std::span<const std::byte> bytes) {
    // Independent lanes keep the multiplier busy: journals carry hundreds of megabytes of tensors.
    using Block = std::array<std::uint64_t, 4>;
    Block lanes{};
    const auto absorb = [&lanes](const std::byte* data, std::size_t size) {
        Block words{};
        std::memcpy(words.data(), data, size);
        std::ranges::transform(lanes, words, lanes.begin(), fold);
    };
    std::size_t done = 0;
    for (; bytes.size() - done >= sizeof(Block); done += sizeof(Block)) {
        absorb(&bytes[done], sizeof(Block));
    }
    if (done < bytes.size()) {
        absorb(&bytes[done], bytes.size() - done);
    }
    std::uint64_t result = fold(0, bytes.size());
    for (const std::uint64_t lane : lanes) {
        result = fold(result, lane);
    }
    return result;
}

}  // namespace twinrun
