#include "core/tensors/checkpoints/pickle/plain_values.h"

#include <algorithm>

#include "core/base/characters.h"

namespace twinrun::pickle {
namespace {

bool is_number(Kind kind) {
    return kind == Kind::boolean || kind == Kind::integer || kind == Kind::real;
}

StoredTensor numbers(std::span<const Value* const> items, std::vector<std::int64_t> shape) {
    const Kind kind = items.front()->kind;
    auto bytes = std::make_shared<std::string>();
    for (const Value* const number : items) {
        bytes->append(reinterpret_cast<const char*>(&number->bits), kind == Kind::boolean ? 1 : 8);
    }
    const char* const wide_type = kind == Kind::integer ? "int64" : "float64";
    return {"", kind == Kind::boolean ? "bool" : wide_type, std::move(shape),
            ValueView(bytes_in_memory(std::move(bytes))), StoredKind::value};
}

/// A pickled date has two bytes for the year, one each for the month, day, hour, minute and second,
/// and three for the microseconds.
std::string text_of_date(std::string_view bytes) {
    const auto byte = [bytes](std::size_t at) -> unsigned {
        return static_cast<unsigned char>(character_at(bytes, at));
    };
    const auto padded = [](unsigned number, std::size_t width) {
        const std::string digits = std::to_string(number);
        return std::string(width - std::min(width, digits.size()), '0') + digits;
    };
    const std::string day =
        padded(byte(0) << 8 | byte(1), 4) + "-" + padded(byte(2), 2) + "-" + padded(byte(3), 2);
    const std::string time = " " + padded(byte(4), 2) + ":" + padded(byte(5), 2) + ":" +
                             padded(byte(6), 2) + "." +
                             padded(byte(7) << 16 | byte(8) << 8 | byte(9), 6);
    return time == " 00:00:00.000000" ? day : day + time;
}

/// Dates and paths read as they would be printed, so that they can be told from results.
std::optional<StoredTensor> printed_value(const Value& call, Arrays& arrays) {
    if (call.text() == "datetime.datetime" || call.text() == "datetime.date") {
        const auto stored = arrays.find(item(call.arguments, 0));
        if (!stored || stored->values.size() > 10) {
            return std::nullopt;
        }
        std::string bytes;
        stored->values.read(16, [&](const std::vector<std::byte>& chunk) {
            bytes.append(reinterpret_cast<const char*>(chunk.data()), chunk.size());
        });
        return stored_text("", text_of_date(bytes));
    }
    if (call.text().starts_with("pathlib.") && call.arguments->items.size() <= 256 &&
        std::ranges::all_of(call.arguments->items, [](const Value* part) {
            return part->kind == Kind::text && part->text().size() <= 4096;
        })) {
        std::filesystem::path path;
        for (const Value* const part : call.arguments->items) {
            path /= part->text();
        }
        return stored_text("", path);
    }
    return std::nullopt;
}

}  // namespace

std::optional<StoredTensor> plain_value(const Value& value, Arrays& arrays) {
    const auto& items = value.items;
    if (is_number(value.kind)) {
        return numbers(std::array{&value}, {});
    }
    switch (value.kind) {
        case Kind::none:
            return StoredTensor{.type = "None", .kind = StoredKind::value};
        case Kind::big_integer:
            return stored_bytes("", "integer of bytes", bytes_in_memory(value.held_text));
        case Kind::text:
        case Kind::global:
            return stored_bytes("", "text", bytes_in_memory(value.held_text));
        case Kind::list:
        case Kind::set:
        case Kind::dict:
            if (items.empty()) {
                return StoredTensor{.type = "empty", .kind = StoredKind::value};
            }
            if (value.kind == Kind::list && is_number(items.front()->kind) &&
                std::ranges::count(items, items.front()->kind, &Value::kind) == std::ssize(items)) {
                return numbers(items, {std::ssize(items)});
            }
            return std::nullopt;
        default:
            return value.kind == Kind::call && value.arguments != nullptr
                       ? printed_value(value, arrays)
                       : std::nullopt;
    }
}

}  // namespace twinrun::pickle
