#pragma once

// A journal is the magic below and then frames, and is only ever appended to: a run that dies
// leaves whole frames and at most one cut one. It lives until its session is saved, so its format
// may change with the magic's number and nothing else.
//
// Symbols are numbered in the order of their frames, from 1. A step refers to a stored tensor by
// the offset of its frame. Both kinds come before the first step that needs them.

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/checksum.h"

namespace twinrun {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view journal_magic = "twinrun journal 3\n";

enum class FrameKind : std::uint8_t { info = 1, symbol, tensor, step, end };

struct FrameHeader {
    std::uint64_t kind;
    std::uint64_t size;
    std::uint64_t checksum;
};

inline FrameHeader make_header(std::uint64_t kind, std::span<const std::byte> payload) {
    return {kind, payload.size(), fold(checksum(payload), kind)};
}

}  // namespace twinrun
