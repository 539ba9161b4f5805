#include "core/tensors/checkpoints/pickle/plain_values.h"

#include <algorithm>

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

}  // namespace

std::optional<StoredTensor> plain_value(const Value& value) {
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
            return std::nullopt;
    }
}

}  // namespace twinrun::pickle
