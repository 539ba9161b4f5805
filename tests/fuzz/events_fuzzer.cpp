#include <cstring>

#include "core/logs/events/event_file.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

namespace {

void store_crc(std::string& bytes, std::size_t begin, std::size_t size) {
    const std::uint32_t crc = masked_crc(std::string_view(bytes).substr(begin, size));
    std::memcpy(&bytes[begin + size], &crc, sizeof(crc));
}

}  // namespace

/// Repairs the records' checksums first, or the reader would reject every mutated record.
void read_input(std::string_view input) {
    std::string bytes(input);
    for (std::size_t offset = 0; offset + 16 <= bytes.size();) {
        std::uint64_t length = 0;
        std::memcpy(&length, &bytes[offset], sizeof(length));
        if (length > bytes.size() - offset - 16) {
            break;
        }
        store_crc(bytes, offset, 8);
        store_crc(bytes, offset + 12, length);
        offset += length + 16;
    }
    TableBuilder builder("input", LogFormat::events);
    read_events(bytes, "input", "", builder);
    check_log(std::move(builder.table));
}

}  // namespace twinrun::fuzz
