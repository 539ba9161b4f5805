#include "core/tensors/checkpoints/pickle/key_names.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/checksum.h"
#include "core/base/text.h"

namespace twinrun::pickle {
namespace {

/// A label map is often keyed by NumPy's integers or strings, as from `numpy.unique`.
std::string array_name(const StoredTensor& array) {
    std::string name;
    array.values.read(1 << 20, [&](const std::vector<std::byte>& bytes) {
        if (array.shape.empty() && array.type == "int64") {
            std::int64_t number = 0;
            std::memcpy(&number, bytes.data(), sizeof(number));
            name = std::to_string(number);
        } else if (array.shape.empty() && array.type.starts_with("str")) {
            for (std::size_t at = 0; at < bytes.size(); at += sizeof(char32_t)) {
                std::uint32_t code = 0;
                std::memcpy(&code, &bytes[at], sizeof(code));
                name += code < 0x80 ? std::string(1, static_cast<char>(code))
                                    : "&#" + std::to_string(code) + ";";
            }
        } else {
            name = array.type + " " + std::to_string(checksum(bytes));
        }
    });
    return name;
}

// NOLINTBEGIN(misc-no-recursion): each level uses up some of the room.
class KeyWriter {
public:
    explicit KeyWriter(Arrays& arrays) : arrays_(arrays) {}

    std::string write(const Value& key) {
        if (!take(1 + key.text().size())) {
            return "";
        }
        if (const auto array = arrays_.find(key)) {
            return take(array->values.size()) ? array_name(*array) : "";
        }
        switch (key.kind) {
            case Kind::none:
                return "None";
            case Kind::boolean:
                return key.bits != 0 ? "True" : "False";
            case Kind::integer:
                return std::to_string(static_cast<std::int64_t>(key.bits));
            case Kind::real:
                return format_number(std::bit_cast<double>(key.bits));
            case Kind::big_integer:
                return "integer " + std::to_string(checksum(key.text()));
            case Kind::text:
            case Kind::global:
                return std::string(key.text());
            default:
                return write_parts(key);
        }
    }

    [[nodiscard]] bool has_fitted() const { return room_ > 0; }

private:
    std::string write_parts(const Value& key) {
        std::vector<std::string> parts;
        for (std::size_t at = 0; at < key.items.size() && take(8); ++at) {
            parts.push_back(write(*key.items[at]));
        }
        if (key.kind == Kind::set) {
            std::ranges::sort(parts);
        }
        std::string text(key.text());
        for (const Value* const part : {key.arguments, key.state}) {
            text += part != nullptr && take(8) ? write(*part) : "";
        }
        return key.arguments != nullptr && parts.empty() ? text
                                                         : text + "(" + join(parts, ", ") + ")";
    }

    bool take(std::uint64_t size) {
        room_ -= std::min(room_, size);
        return has_fitted();
    }

    Arrays& arrays_;
    std::uint64_t room_ = 1024;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<std::string> key_name(const Value& key, Arrays& arrays) {
    KeyWriter writer(arrays);
    std::string name = writer.write(key);
    return writer.has_fitted() ? std::optional(std::move(name)) : std::nullopt;
}

}  // namespace twinrun::pickle
