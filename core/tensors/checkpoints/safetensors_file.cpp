#include "core/tensors/checkpoints/safetensors_file.h"

#include <simdjson.h>

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/trace/step.h"

namespace twinrun {
namespace {

constexpr std::size_t length_size = sizeof(std::uint64_t);

struct Entry {
    StoredTensor tensor;
    std::uint64_t element_bits = 0;  ///< 0 for a type that is newer than this reader.
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
};

[[noreturn]] void throw_damaged(const InputFile& file, const std::string& cause) {
    throw Error(file.name() + " cannot be read as safetensors, because " + cause +
                ": copy or save it again.");
}

/// The format's names are a kind, a number of bits and perhaps a variant, as in "F8_E4M3".
void set_type(Entry& entry, std::string_view dtype) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kinds{
        {{"BF", "bfloat"}, {"F", "float"}, {"I", "int"}, {"U", "uint"}, {"C", "complex"}}};
    entry.tensor.type = lower_case(std::string(dtype));
    entry.element_bits = dtype == "BOOL" ? 8 : 0;
    for (const auto& [letters, name] : kinds) {
        if (dtype.starts_with(letters) && is_digit(character_at(dtype, letters.size()))) {
            const std::string_view rest = dtype.substr(letters.size());
            entry.tensor.type.replace(0, letters.size(), name);
            entry.element_bits =
                parse_number<std::uint16_t>(rest.substr(0, skip_digits(rest, 0))).value_or(0);
        }
    }
    // A name that the format lacks, such as "UINT16", must not pass for a type of known size.
    if (entry.element_bits == 0) {
        entry.tensor.type.insert(0, "unknown_");
    }
    // PyTorch has longer names for these two.
    if (dtype == "F8_E4M3" || dtype == "F8_E8M0") {
        entry.tensor.type += dtype == "F8_E4M3" ? "fn" : "fnu";
    }
}

Entry parse_entry(std::string_view name, simdjson::dom::element description) {
    Entry entry{.tensor = {.name = std::string(name)}};
    set_type(entry, description["dtype"].get_string().value());
    const simdjson::dom::array shape = description["shape"].get_array();
    for (const simdjson::dom::element size : shape) {
        entry.tensor.shape.push_back(size.get_int64().value());
    }
    entry.begin = description["data_offsets"].at(0).get_uint64().value();
    entry.end = description["data_offsets"].at(1).get_uint64().value();
    return entry;
}

struct Header {
    std::vector<Entry> entries;
    StoredTensors metadata;  ///< Other than the "format" that Transformers always writes.
};

Header parse_header(const std::string& header, const InputFile& file) {
    Header parsed;
    try {
        simdjson::dom::parser parser;
        const simdjson::dom::object tensors = parser.parse(header).get_object();
        for (const auto field : tensors) {
            if (field.key != "__metadata__") {
                parsed.entries.push_back(parse_entry(field.key, field.value));
                check_tensor_count(parsed.entries.size(), file.name());
            } else if (simdjson::dom::object texts; field.value.get(texts) == simdjson::SUCCESS) {
                for (const auto text : texts) {
                    if (text.key != "format") {
                        parsed.metadata.push_back(stored_text(
                            "__metadata__." + std::string(text.key),
                            text.value.is_string() ? std::string(text.value.get_string().value())
                                                   : simdjson::minify(text.value)));
                        check_tensor_count(parsed.metadata.size(), file.name());
                    }
                }
            }
        }
    } catch (const simdjson::simdjson_error&) {
        throw_damaged(file, "its header is not the JSON that the format asks for");
    }
    return parsed;
}

bool fits_its_bytes(const Entry& entry) {
    const auto count = byte_count(DType::uint8, entry.tensor.shape);
    std::uint64_t bits = 0;
    return count && entry.tensor.shape.size() <= limits::tensor_dimensions &&
           !__builtin_mul_overflow(*count, entry.element_bits, &bits) &&
           (entry.element_bits == 0 || bits == 8 * (entry.end - entry.begin));
}

/// Tensors may not overlap, so together they are no larger than the file.
void check_offsets(std::vector<Entry>& entries, std::uint64_t data_size, const InputFile& file) {
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
    std::uint64_t used = 0;
    for (const Entry& entry : entries) {
        const std::string name = printable(entry.tensor.name);
        if (entry.end > data_size) {
            throw_damaged(file, "it is cut off before the end of " + name);
        }
        if (entry.begin < used || entry.end < entry.begin) {
            throw_damaged(file, name + " overlaps another tensor");
        }
        if (!fits_its_bytes(entry)) {
            throw_damaged(file, "the shape of " + name + " does not fit its bytes");
        }
        used = entry.end;
    }
}

}  // namespace

bool starts_like_safetensors(std::string_view start) {
    return character_at(start, length_size) == '{' &&
           start.substr(4, 4) == std::string_view("\0\0\0\0", 4);
}

StoredTensors list_safetensors(const std::filesystem::path& path, std::uint64_t start) {
    const InputFile file(path);
    std::uint64_t length = 0;
    file.read(start, std::as_writable_bytes(std::span(&length, 1)));
    if (length > limits::tensor_header_bytes || start + length_size + length > file.size()) {
        throw_damaged(file, "its header is cut off or too long");
    }
    std::string header(length, '\0');
    file.read(start + length_size, std::as_writable_bytes(std::span(header)));
    auto [entries, tensors] = parse_header(header, file);
    const std::uint64_t data_offset = start + length_size + length;
    check_offsets(entries, file.size() - data_offset, file);

    const ByteSource whole = bytes_of_file(path);
    for (Entry& entry : entries) {
        entry.tensor.values =
            ValueView(whole.part(data_offset + entry.begin, entry.end - entry.begin));
        tensors.push_back(std::move(entry.tensor));
    }
    return std::move(tensors);
}

}  // namespace twinrun
