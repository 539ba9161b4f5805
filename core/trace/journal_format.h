#pragma once

// A journal is the magic below and then frames, and is only ever appended to: a run that dies
// leaves whole frames and at most one cut one.
//
// A frame holds one record's fields in order, without their names. The first frame lists the names,
// so that a journal which an older twinrun left behind can still be recovered.
//
// Symbols are numbered in the order of their frames, from 1. A step refers to a stored tensor by
// the offset of its frame. Both kinds come before the first step that needs them.

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/base/checksum.h"
#include "core/trace/fields.h"

namespace twinrun {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view journal_magic = "twinrun journal 3\n";

enum class FrameKind : std::uint8_t {
    info = 1,
    symbol,
    tensor,
    step,
    end,
    field_names,
    replay_start,
    replay_result
};

/// The fields of a run's records, each as "Record.member".
std::vector<std::string> journal_field_names();

/// The fields that a journal with these names lacks. Empty if it has fields that are unknown here.
std::optional<MissingFields> fields_missing_from(const std::vector<std::string>& names);

/// The field names of release 0.1.0, whose journals do not list them.
std::vector<std::string> first_field_names();

struct FrameHeader {
    std::uint64_t kind;
    std::uint64_t size;
    std::uint64_t checksum;
};

inline FrameHeader make_header(std::uint64_t kind, std::span<const std::byte> payload) {
    return {kind, payload.size(), fold(checksum(payload), kind)};
}

}  // namespace twinrun
