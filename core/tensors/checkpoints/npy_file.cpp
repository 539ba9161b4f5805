#include "core/tensors/checkpoints/npy_file.h"

#include <algorithm>
#include <cstring>

#include "core/base/characters.h"
#include "core/base/checksum.h"
#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/tensors/checkpoints/npy_header.h"

namespace twinrun {
namespace {

struct ElementType {
    std::string name;
    std::size_t size = 0;
    std::size_t word_size = 1;  ///< The byte order applies to groups of this many bytes.
};

[[noreturn]] void throw_damaged(const std::string& source, const std::string& cause) {
    throw Error(source + " is no whole NumPy array, as " + cause + ": copy or save it again.");
}

/// The descriptor is as in "<f4", "|S12" or "<M8[ns]".
std::optional<ElementType> plain_type(std::string_view descriptor) {
    if (!is_letter(descriptor.front())) {
        descriptor.remove_prefix(1);
    }
    const std::size_t digits_end = skip_digits(descriptor, 1);
    const auto number = parse_number<std::uint32_t>(descriptor.substr(1, digits_end - 1));
    if (!number) {
        return std::nullopt;
    }
    const std::string bits = std::to_string(std::uint64_t{*number} * 8);
    switch (descriptor.front()) {
        case 'f':
            return ElementType{"float" + bits, *number, *number};
        case 'i':
            return ElementType{"int" + bits, *number, *number};
        case 'u':
            return ElementType{"uint" + bits, *number, *number};
        case 'b':
            return ElementType{"bool", *number, *number};
        case 'c':
            return ElementType{"complex" + bits, *number, *number / 2};
        case 'U':
            return ElementType{"str" + std::to_string(*number), std::size_t{*number} * 4, 4};
        case 'S':
        case 'V':
            return ElementType{"bytes" + std::to_string(*number), *number, 1};
        case 'M':
        case 'm': {
            std::string name = descriptor.front() == 'M' ? "datetime_" : "timedelta_";
            // The unit's brackets are dropped, as a layout uses brackets for the shape.
            std::ranges::copy_if(descriptor.substr(digits_end), std::back_inserter(name),
                                 [](char part) { return is_letter(part) || is_digit(part); });
            return ElementType{name, *number, *number};
        }
        default:
            return std::nullopt;
    }
}

ElementType element_type(const NpyHeader& header, std::uint64_t data_size,
                         const std::string& source) {
    const std::string& descriptor = header.descriptor;
    if (descriptor.starts_with("|O") || has_text(descriptor, "'|O")) {
        throw Error(source +
                    " holds pickled Python objects, which are never loaded: save the numbers "
                    "themselves, as with numpy.savez(\"tensors.npz\", **arrays).");
    }
    const auto count = byte_count(DType::uint8, header.shape);
    std::optional<ElementType> type;
    if (!descriptor.starts_with('[')) {
        type = plain_type(descriptor);
    } else if (count && *count <= std::max<std::uint64_t>(data_size, 1)) {
        // A structured type is only hashed, so it needs only a name that depends on its fields.
        type = {"record" + std::to_string(checksum(descriptor) % 1'000'000'000),
                *count == 0 ? 0 : data_size / *count};
    }
    if (!type) {
        throw_damaged(source, "its type " + printable(descriptor.substr(0, 40)) + " is unknown");
    }
    if (std::uint64_t size = 0;
        !count || __builtin_mul_overflow(*count, type->size, &size) || size != data_size) {
        throw_damaged(source, "its shape does not fit its " +
                                  counted(static_cast<std::int64_t>(data_size), "byte") +
                                  " of values");
    }
    return *type;
}

/// Grows as bytes arrive, so that a false size in an archive does not use up memory.
std::vector<std::byte> read_values(const ReadBytes& read, std::size_t size) {
    std::vector<std::byte> bytes;
    bytes.reserve(size);
    while (bytes.size() < size) {
        const std::size_t done = bytes.size();
        bytes.resize(std::min(size, done + (std::size_t{1} << 20)));
        read(std::span(bytes).subspan(done));
    }
    return bytes;
}

std::vector<std::byte> to_row_major(const std::vector<std::byte>& bytes,
                                    std::vector<std::int64_t> shape, std::size_t element_size) {
    std::erase(shape, 1);
    std::vector<std::size_t> strides;
    std::size_t stride = element_size;
    for (const std::int64_t size : shape) {
        strides.push_back(stride);
        stride *= size;
    }
    std::vector<std::byte> ordered(bytes.size());
    std::vector<std::int64_t> index(shape.size());
    std::size_t from = 0;
    for (std::size_t to = 0; to < ordered.size(); to += element_size) {
        std::memcpy(&ordered[to], &bytes[from], element_size);
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            from += strides[axis];
            if (++index[axis] < shape[axis]) {
                break;
            }
            from -= strides[axis] * shape[axis];
            index[axis] = 0;
        }
    }
    return ordered;
}

}  // namespace

StoredTensor read_npy(const ReadBytes& read, std::uint64_t size, const std::string& source) {
    const auto take = [&](std::uint64_t count) {
        if (count > size || count > limits::tensor_header_bytes) {
            throw_damaged(source, "its header is cut off");
        }
        std::string text(count, '\0');
        read(std::as_writable_bytes(std::span(text)));
        size -= count;
        return text;
    };
    const std::string start = take(npy_magic.size() + 2);
    const char version = start[npy_magic.size()];
    if (!start.starts_with(npy_magic) || version < 1 || version > 3) {
        throw_damaged(source, "it does not start like one of format 1, 2 or 3");
    }
    const std::string length_bytes = take(version == 1 ? 2 : 4);
    std::uint32_t length = 0;
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    const auto header = parse_npy_header(take(length));
    if (!header) {
        throw_damaged(source, "its header is damaged");
    }
    const ElementType type = element_type(*header, size, source);
    check_checkpoint_size(size, 1, source);

    std::vector<std::byte> bytes = read_values(read, size);
    if (const std::size_t unit = type.word_size; unit > 1 && header->descriptor.starts_with('>')) {
        for (std::size_t offset = 0; offset + unit <= bytes.size(); offset += unit) {
            std::ranges::reverse(std::span(bytes).subspan(offset, unit));
        }
    }
    if (header->fortran_order) {
        bytes = to_row_major(bytes, header->shape, type.size);
    }
    return {"", type.name, header->shape, std::move(bytes)};
}

}  // namespace twinrun
