#pragma once

// TensorBoard's event files: records with checksums, each an Event message.

#include "core/logs/log_table.h"

namespace twinrun {

constexpr std::string_view event_format = "TensorBoard events";

/// By the checksum of the first record's length, in the first 12 bytes.
bool starts_like_event_file(std::string_view start);

/// The CRC-32C as a record stores it.
std::uint32_t masked_crc(std::string_view bytes);

/// Appends a row for each event that has scalars, and puts `prefix` before their tags. `name` is
/// what the notes call the file.
void read_events(std::string_view bytes, const std::string& name, const std::string& prefix,
                 TableBuilder& builder);

/// That of the first scalar, if there is one.
std::string first_tag(std::string_view bytes);

}  // namespace twinrun
