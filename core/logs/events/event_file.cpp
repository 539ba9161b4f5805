#include "core/logs/events/event_file.h"

#include <boost/crc.hpp>
#include <protozero/pbf_reader.hpp>

#include <bit>
#include <map>
#include <span>

#include "core/logs/steps/counters.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

using protozero::pbf_reader;
using protozero::tag_and_type;
using Wire = protozero::pbf_wire_type;

constexpr auto bytes_field(protozero::pbf_tag_type number) {
    return tag_and_type(number, Wire::length_delimited);
}

constexpr std::size_t header_size = 12;  // The length and its checksum.
constexpr std::size_t footer_size = 4;   // The data's checksum.

using Crc32c = boost::crc_optimal<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true>;

template <class Number>
Number load(std::string_view bytes) {
    Number number{};
    bytes.copy(reinterpret_cast<char*>(&number), sizeof(number));
    return number;
}

std::optional<double> unpack_one(std::string_view packed, std::int32_t tensorflow_type) {
    using enum DType;
    static const std::map<std::int32_t, DType> dtypes{{1, float32}, {2, float64},   {3, int32},
                                                      {9, int64},   {14, bfloat16}, {19, float16}};
    const auto dtype = dtypes.find(tensorflow_type);
    if (dtype == dtypes.end() || packed.size() != size_of(dtype->second)) {
        return std::nullopt;
    }
    const auto bytes = std::as_bytes(std::span(packed));
    return value_at({dtype->second, {}, {bytes.begin(), bytes.end()}}, 0);
}

/// TensorFlow stores the 16 bits of a half-precision number, but PyTorch those of a float32.
double unpack_half(std::uint32_t bits, std::int32_t tensorflow_type) {
    const std::string packed{static_cast<char>(bits), static_cast<char>(bits >> 8)};
    return bits > 0xffff ? std::bit_cast<float>(bits)
                         : unpack_one(packed, tensorflow_type).value_or(bits);
}

/// The value of a TensorProto that has one element.
std::optional<double> parse_tensor(pbf_reader tensor) {
    std::int32_t dtype = 0;
    std::string packed;
    std::vector<double> listed;
    while (tensor.next()) {
        switch (tensor.tag_and_type()) {
            case tag_and_type(1, Wire::varint):
                dtype = tensor.get_enum();
                break;
            case bytes_field(4):  // tensor_content
            case bytes_field(5):  // float_val
            case bytes_field(6):  // double_val
                packed = tensor.get_string();
                break;
            case tag_and_type(5, Wire::fixed32):
                listed.push_back(tensor.get_float());
                break;
            case tag_and_type(6, Wire::fixed64):
                listed.push_back(tensor.get_double());
                break;
            case bytes_field(7):   // int_val
            case bytes_field(10):  // int64_val
                for (const std::int64_t value : tensor.get_packed_int64()) {
                    listed.push_back(static_cast<double>(value));
                }
                break;
            case bytes_field(13):  // half_val
                for (const std::uint32_t bits : tensor.get_packed_uint32()) {
                    listed.push_back(unpack_half(bits, dtype));
                }
                break;
            case tag_and_type(13, Wire::varint):
                listed.push_back(unpack_half(tensor.get_uint32(), dtype));
                break;
            default:
                tensor.skip();
        }
    }
    return listed.size() == 1 ? listed.front() : unpack_one(packed, dtype);
}

struct EventMessage {
    std::int64_t step = 0;
    std::vector<std::pair<std::string, double>> scalars;
    std::int64_t other_summaries = 0;
};

/// Adds a Summary.Value message to the event.
void parse_value(pbf_reader value, EventMessage& event) {
    std::string tag;
    std::optional<double> number;
    while (value.next()) {
        if (value.tag_and_type() == bytes_field(1)) {
            tag = value.get_string();
        } else if (value.tag_and_type() == tag_and_type(2, Wire::fixed32)) {  // simple_value
            number = value.get_float();
        } else if (value.tag_and_type() == bytes_field(8)) {
            number = parse_tensor(value.get_message());
        } else {
            value.skip();
        }
    }
    if (number) {
        event.scalars.emplace_back(std::move(tag), *number);
    } else if (!tag.starts_with("_hparams_")) {
        ++event.other_summaries;
    }
}

/// Returns false if the record is not a valid Event message, or does not match its checksum.
bool parse_record(std::string_view record, EventMessage& event) {
    const std::string_view data = record.substr(0, record.size() - footer_size);
    event.step = 0;
    event.scalars.clear();
    try {
        for (pbf_reader message(data.data(), data.size()); message.next();) {
            if (message.tag_and_type() == tag_and_type(2, Wire::varint)) {
                event.step = message.get_int64();
            } else if (message.tag_and_type() == bytes_field(5)) {
                for (pbf_reader summary = message.get_message();
                     summary.next(1, Wire::length_delimited);) {
                    parse_value(summary.get_message(), event);
                }
            } else {
                message.skip();
            }
        }
    } catch (const protozero::exception&) {
        return false;
    }
    // Only records with scalars are checksummed, as images are large and are not compared.
    return event.scalars.empty() ||
           masked_crc(data) == load<std::uint32_t>(record.substr(data.size()));
}

/// Takes the next record with its checksum, unless its length is damaged or it is cut off.
std::optional<std::string_view> take_record(std::string_view& bytes) {
    if (bytes.size() < header_size + footer_size || !starts_like_event_file(bytes) ||
        load<std::uint64_t>(bytes) > bytes.size() - header_size - footer_size) {
        return std::nullopt;
    }
    const std::string_view record =
        bytes.substr(header_size, load<std::uint64_t>(bytes) + footer_size);
    bytes.remove_prefix(header_size + record.size());
    return record;
}

}  // namespace

std::uint32_t masked_crc(std::string_view bytes) {
    Crc32c crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return std::rotr<std::uint32_t>(crc.checksum(), 15) + 0xa282ead8;
}

bool starts_like_event_file(std::string_view start) {
    return start.size() >= header_size &&
           masked_crc(start.substr(0, 8)) == load<std::uint32_t>(start.substr(8));
}

void read_events(std::string_view bytes, const std::string& name, const std::string& prefix,
                 TableBuilder& builder) {
    builder.table.is_one_run = true;
    const std::size_t size = bytes.size();
    std::int64_t damaged = 0;
    LineNumber records = 0;
    EventMessage event;
    std::string series;
    while (const auto record = take_record(bytes)) {
        ++records;
        if (!parse_record(*record, event)) {
            ++damaged;
        } else if (!event.scalars.empty()) {
            builder.begin_row(records);
            builder.add(reader_step_name, PrintedNumber::exact(event.step));
            for (const auto& [tag, value] : event.scalars) {
                builder.add(series.assign(prefix).append(tag), PrintedNumber::exact(value));
            }
        }
    }
    std::vector<std::string>& notes = builder.table.notes;
    if (bytes.size() >= header_size && !starts_like_event_file(bytes)) {
        notes.push_back("After byte " + std::to_string(size - bytes.size()) + ", " + name +
                        " is damaged, and the rest was skipped.");
    } else if (!bytes.empty()) {
        notes.push_back("The last record of " + name + " is cut off and was skipped.");
    }
    if (damaged > 0) {
        notes.push_back("Damaged records in " + name + " were skipped (" + std::to_string(damaged) +
                        ").");
    }
    if (event.other_summaries > 0) {
        notes.push_back("Images, histograms and texts in " + name + " were not compared (" +
                        std::to_string(event.other_summaries) + ").");
    }
}

}  // namespace twinrun
