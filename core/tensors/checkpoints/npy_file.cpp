#include "core/tensors/checkpoints/npy_file.h"

#include <boost/spirit/home/x3.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/characters.h"
#include "core/base/checksum.h"
#include "core/base/collect.h"
#include "core/base/error.h"
#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/trace/step.h"

namespace twinrun {
namespace {

struct NpyHeader {
    std::string descriptor;  ///< Such as "<f4", or the whole list of a structured type.
    bool fortran_order = false;
    std::vector<std::int64_t> shape;
};

/// Reads the Python dict at the start of a .npy file. Returns nothing if it is not valid.
std::optional<NpyHeader> parse_npy_header(std::string_view text) {
    namespace x3 = boost::spirit::x3;
    using x3::lit;
    NpyHeader header;
    bool has_order = false;
    bool has_shape = false;
    const auto set_descriptor = [&](auto& match) {
        header.descriptor.assign(_attr(match).begin(), _attr(match).end());
    };
    const auto add_size = [&](auto& match) {
        header.shape.push_back(_attr(match));
        _pass(match) = _attr(match) >= 0 && header.shape.size() <= limits::tensor_dimensions;
    };
    const auto set = [](bool& flag) { return [&flag](auto& /*match*/) { flag = true; }; };

    const auto quote = x3::omit[x3::char_("'\"")];
    const auto word = x3::raw[*(x3::char_ - quote)];
    const auto key = [&](const char* name) { return quote >> lit(name) >> quote >> ':'; };
    // A structured type is a nested list, which is kept as text. It runs up to the next key.
    const auto list_end = ']' >> -lit(',') >> ('}' | key("fortran_order") | key("shape"));
    const auto list = x3::raw['[' >> *(x3::char_ - list_end) >> ']'];
    const auto descriptor = list[set_descriptor] | (quote >> word[set_descriptor] >> quote);
    const auto order = lit("True")[set(header.fortran_order)] | "False";
    // Python 2 wrote an L after long integers.
    const auto shape = '(' >> -((x3::int64[add_size] >> -lit('L')) % ',') >> -lit(',') >> ')';
    const auto entry = (key("descr") >> descriptor) |
                       (key("fortran_order") >> order)[set(has_order)] |
                       (key("shape") >> shape)[set(has_shape)];
    const bool is_dict =
        x3::phrase_parse(text.begin(), text.end(),
                         '{' >> entry % ',' >> -lit(',') >> '}' >> x3::eoi, x3::char_(" \t\r\n"));
    return is_dict && has_order && has_shape && header.descriptor.size() >= 2
               ? std::optional(std::move(header))
               : std::nullopt;
}

[[noreturn]] void throw_damaged(const std::string& description, const std::string& cause) {
    throw Error(description + " cannot be read as a NumPy array, because " + cause +
                ": copy or save it again.");
}

ElementType element_type(const NpyHeader& header, std::uint64_t data_size,
                         const std::string& description) {
    const std::string& descriptor = header.descriptor;
    if (descriptor.starts_with('[')) {
        // A structured type is only hashed, so it needs only a name that depends on its fields.
        const std::size_t count = byte_count(DType::uint8, header.shape).value_or(0);
        return {"record" + std::to_string(checksum(descriptor) % 1'000'000'000),
                {count == 0 ? 0 : data_size / count}};
    }
    if (auto type = numpy_type(descriptor)) {
        return std::move(*type);
    }
    throw_damaged(description, "its type " + printable(descriptor.substr(0, 40)) + " is unknown");
}

}  // namespace

std::optional<ElementType> numpy_type(std::string_view descriptor) {
    if (descriptor.size() < 2) {
        return std::nullopt;
    }
    const bool is_big_endian = descriptor.starts_with('>');
    if (!is_letter(descriptor.front())) {
        descriptor.remove_prefix(1);
    }
    const std::size_t digits_end = skip_digits(descriptor, 1);
    const auto number = parse_number<std::uint32_t>(descriptor.substr(1, digits_end - 1));
    if (!number) {
        return std::nullopt;
    }
    const std::uint64_t size = *number;
    const std::string bits = std::to_string(size * 8);
    const ElementBytes one_word{size, size, is_big_endian};
    switch (descriptor.front()) {
        case 'f':
            return ElementType{"float" + bits, one_word};
        case 'i':
            return ElementType{"int" + bits, one_word};
        case 'u':
            return ElementType{"uint" + bits, one_word};
        case 'b':
            return ElementType{"bool", {1}};
        case 'c':
            return ElementType{"complex" + bits, {size, size / 2, is_big_endian}};
        case 'U':
            return ElementType{"str" + std::to_string(size), {size * 4, 4, is_big_endian}};
        case 'S':
        case 'V':
            return ElementType{"bytes" + std::to_string(size), {size}};
        case 'M':
        case 'm': {
            std::string name = descriptor.front() == 'M' ? "datetime_" : "timedelta_";
            // The unit's brackets are dropped, as a layout uses brackets for the shape.
            std::ranges::copy_if(descriptor.substr(digits_end), std::back_inserter(name),
                                 [](char part) { return is_letter(part) || is_digit(part); });
            return ElementType{name, one_word};
        }
        default:
            return std::nullopt;
    }
}

StoredTensor list_npy(const ByteSource& source, const std::string& description) {
    const ReadAt read = source.open();
    std::uint64_t offset = 0;
    const auto take = [&](std::uint64_t count) {
        if (count > source.size - offset || count > limits::tensor_header_bytes) {
            throw_damaged(description, "its header is cut off");
        }
        return read_text(read, std::exchange(offset, offset + count), count);
    };
    const std::string start = take(npy_magic.size() + 2);
    const char version = start[npy_magic.size()];
    if (!start.starts_with(npy_magic) || version < 1 || version > 3) {
        throw_damaged(description, "it does not start like one of format 1, 2 or 3");
    }
    const std::string length_bytes = take(version == 1 ? 2 : 4);
    std::uint32_t length = 0;
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    const auto header = parse_npy_header(take(length));
    if (!header) {
        throw_damaged(description, "its header is damaged");
    }
    if (header->descriptor.starts_with("|O") || has_text(header->descriptor, "'|O")) {
        return stored_bytes("", "pickled objects", source.part(offset, source.size - offset));
    }
    const std::uint64_t size = source.size - offset;
    const ElementType type = element_type(*header, size, description);
    auto values = ValueView::dense(source.part(offset, size), type.bytes, header->shape,
                                   header->fortran_order);
    if (!values) {
        throw_damaged(description, "its shape does not fit its " +
                                       counted(static_cast<std::int64_t>(size), "byte") +
                                       " of values");
    }
    return {"", type.name, header->shape, std::move(*values)};
}

StoredTensors list_npz(const std::vector<ZipMember>& members, const std::string& file) {
    return collect(members, [&](const ZipMember& member) {
        if (!member.name.ends_with(".npy")) {
            throw Error(file + " is a zip archive, and " + printable(member.name) +
                        " in it is not a NumPy array: unpack it and compare the files inside.");
        }
        StoredTensor tensor = list_npy(member.bytes, printable(member.name) + " in " + file);
        tensor.name = member.name.substr(0, member.name.rfind('.'));
        return tensor;
    });
}

}  // namespace twinrun
