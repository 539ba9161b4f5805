#pragma once

// TensorBoard's event files: a sequence of checksummed records, each an Event message.

#include "core/logs/log_table.h"

namespace twinrun {

/// Checks whether the first 12 bytes are a record's length and the checksum of that length.
bool starts_like_event_file(std::string_view start);

/// Returns the CRC-32C, rotated and offset as TensorFlow does before it stores one.
std::uint32_t masked_crc(std::string_view bytes);

/// Appends a row for each event that has scalars, and puts `prefix` before their tags. `name` is
/// what the notes call the file.
void read_events(std::string_view bytes, const std::string& name, const std::string& prefix,
                 TableBuilder& builder);

}  // namespace twinrun
