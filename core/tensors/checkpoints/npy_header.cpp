#include "core/tensors/checkpoints/npy_header.h"

#include "core/base/characters.h"
#include "core/base/import_limits.h"
#include "core/base/text.h"

namespace twinrun {
namespace {

/// Takes one Python literal, and the comma or colon after it.
std::string_view take_literal(std::string_view& text) {
    std::int64_t depth = 0;
    char quote = '\0';
    std::size_t end = 0;
    for (; end < text.size(); ++end) {
        const char character = text[end];
        if (quote != '\0') {
            quote = character == quote ? '\0' : quote;
        } else if (character == '\'' || character == '"') {
            quote = character;
        } else if (character == '(' || character == '[') {
            ++depth;
        } else if (character == ')' || character == ']') {
            --depth;
        } else if (depth == 0 && (character == ',' || character == ':')) {
            break;
        }
    }
    const std::string_view literal = trimmed(text.substr(0, end));
    text = trimmed(text.substr(std::min(end + 1, text.size())));
    return literal;
}

bool is_enclosed(std::string_view text, char open, char close) {
    return text.size() >= 2 && text.front() == open && text.back() == close;
}

std::string_view inside(std::string_view text) {
    return trimmed(text.substr(1, text.size() - 2));
}

std::string_view unquoted(std::string_view text) {
    return is_enclosed(text, '\'', '\'') || is_enclosed(text, '"', '"') ? inside(text) : text;
}

std::optional<std::vector<std::int64_t>> parse_shape(std::string_view text) {
    if (!is_enclosed(text, '(', ')')) {
        return std::nullopt;
    }
    std::vector<std::int64_t> shape;
    for (text = inside(text); !text.empty();) {
        std::string_view literal = take_literal(text);
        if (literal.ends_with('L')) {  // Python 2 marked long integers.
            literal.remove_suffix(1);
        }
        const auto size = parse_number<std::int64_t>(literal);
        if (!size || *size < 0 || shape.size() == limits::tensor_dimensions) {
            return std::nullopt;
        }
        shape.push_back(*size);
    }
    return shape;
}

}  // namespace

std::optional<NpyHeader> parse_npy_header(std::string_view text) {
    text = trimmed(text);
    if (!is_enclosed(text, '{', '}')) {
        return std::nullopt;
    }
    std::string_view descriptor;
    std::string_view order;
    std::optional<std::vector<std::int64_t>> shape;
    for (text = inside(text); !text.empty();) {
        const std::string_view key = unquoted(take_literal(text));
        const std::string_view value = take_literal(text);
        if (key == "descr") {
            descriptor = unquoted(value);
        } else if (key == "fortran_order") {
            order = value;
        } else if (key == "shape") {
            shape = parse_shape(value);
        }
    }
    if (descriptor.size() < 2 || !shape || (order != "True" && order != "False")) {
        return std::nullopt;
    }
    return NpyHeader{std::string(descriptor), order == "True", std::move(*shape)};
}

}  // namespace twinrun
