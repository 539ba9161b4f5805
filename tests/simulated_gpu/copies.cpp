#include "tests/simulated_gpu/copies.h"

#include <algorithm>
#include <cstring>

#include "tests/simulated_gpu/memory.h"

namespace twinrun::simulated {
namespace {

using Bytes = std::vector<std::byte>;

/// A copy to the host that has run, but stays invisible until the host waits for it.
struct LateCopy {
    std::byte* to;
    Bytes bytes;
    Stream* stream;
    std::uint64_t number;  ///< Its position in its stream's work.
};

std::vector<LateCopy>& late_copies() {
    static auto& all = *new std::vector<LateCopy>;
    return all;
}

/// Reads bytes as a GPU sees them, including the copies that the host cannot see yet.
Bytes read(const void* from, std::size_t size) {
    const std::byte* const start = reachable(from, size);
    Bytes bytes(start, start + size);
    for (const LateCopy& late : late_copies()) {
        const std::byte* const first = std::max<const std::byte*>(start, late.to);
        const std::byte* const end =
            std::min<const std::byte*>(start + size, late.to + late.bytes.size());
        if (first < end) {
            std::copy_n(&late.bytes[first - late.to], end - first, &bytes[first - start]);
        }
    }
    return bytes;
}

void write(void* to, Bytes bytes, Stream& stream) {
    std::byte* const start = reachable(to, bytes.size());
    if (device_of(to) || is_managed(to)) {
        std::ranges::copy(bytes, start);
    } else {
        late_copies().push_back({start, std::move(bytes), &stream, stream.started});
    }
}

bool is_pageable(const void* address) {
    return !device_of(address) && !is_pinned(address);
}

}  // namespace

void copy(void* to, const void* from, std::size_t size, Stream& stream) {
    if (size == 0) {
        return;
    }
    ++(device_of(from) ? machine().counts.other_copies : machine().counts.uploads);
    if (is_pageable(from) && !stream.capture) {
        enqueue(stream, [to, staged = read(from, size)](Stream& own) { write(to, staged, own); });
    } else {
        enqueue(stream, [=](Stream& own) { write(to, read(from, size), own); });
    }
    if (is_pageable(to) && !stream.capture) {
        wait_for(stream);
    }
}

void fill(void* memory, int value, std::size_t size, Stream& stream) {
    ++machine().counts.other_copies;
    enqueue(stream, [=](Stream& /*own*/) { std::memset(reachable(memory, size), value, size); });
}

void deliver_copies(const Clock& clock) {
    std::erase_if(late_copies(), [&](const LateCopy& late) {
        const auto waited = clock.find(late.stream);
        if (waited == clock.end() || waited->second < late.number) {
            return false;
        }
        std::ranges::copy(late.bytes, late.to);
        return true;
    });
}

}  // namespace twinrun::simulated
