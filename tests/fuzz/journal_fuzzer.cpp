#include <cstring>

#include "core/trace/journal_reader.h"
#include "tests/fuzz/fuzz_support.h"

namespace twinrun::fuzz {

/// Mends the checksums of whole frames, or no mutation would reach the decoder.
void read_input(std::string_view input) {
    std::string bytes = std::string(journal_magic).append(input);
    for (std::size_t offset = journal_magic.size(); offset + sizeof(FrameHeader) <= bytes.size();) {
        FrameHeader header{};
        std::memcpy(&header, &bytes[offset], sizeof(header));
        const auto rest = std::as_bytes(std::span(bytes)).subspan(offset + sizeof(header));
        if (header.size > rest.size()) {
            break;
        }
        header = make_header(header.kind, rest.first(header.size));
        std::memcpy(&bytes[offset], &header, sizeof(header));
        offset += sizeof(header) + header.size;
    }
    JournalReader reader(as_file(bytes));
    reader.info();
    while (const auto step = reader.next()) {
        for (const LayerRecord& layer : step->layers) {
            require(!layer.tensor || byte_count(layer.tensor->dtype, layer.tensor->shape) ==
                                         layer.tensor->bytes.size(),
                    "bytes that fit the shape");
        }
    }
    reader.end();
    reader.resume_points();
}

}  // namespace twinrun::fuzz
