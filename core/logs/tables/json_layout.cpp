#include "core/logs/tables/json_layout.h"

#include "core/base/characters.h"
#include "core/logs/text/lines.h"

namespace twinrun {
namespace {

constexpr std::size_t sample_lines = 200;

bool opens_object(std::string_view text) {
    return text.starts_with('{') && character_at(text, skip_spaces(text, 1)) == '"';
}

bool is_mostly_objects(std::string_view text) {
    std::size_t objects = 0;
    std::size_t others = 0;
    Lines lines(text);
    for (auto line = lines.next(); line && objects + others < sample_lines; line = lines.next()) {
        const std::string_view content = trimmed(line->text);
        if (opens_object(content) && content.ends_with('}')) {
            ++objects;
        } else if (has_digit(content) && !line->is_unterminated) {
            ++others;
        }
    }
    return objects > 1 && objects >= 4 * others;
}

}  // namespace

std::size_t first_json_value(std::string_view text) {
    std::size_t index = skip_spaces(text, 0);
    while (text.substr(index).starts_with("//") || text.substr(index).starts_with("```")) {
        index = skip_spaces(text, std::min(text.find('\n', index), text.size()));
    }
    return index;
}

std::size_t json_value_length(std::string_view text) {
    std::size_t depth = 0;
    bool in_string = false;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char character = text[index];
        if (in_string) {
            in_string = character != '"';
            index += character == '\\' ? 1 : 0;
        } else if (character == '"') {
            in_string = true;
        } else if (character == '{' || character == '[') {
            ++depth;
        } else if ((character == '}' || character == ']') && --depth == 0) {
            return index + 1;
        }
    }
    return 0;
}

JsonLayout find_json_layout(std::string_view text) {
    const std::string_view value = text.substr(first_json_value(text));
    const std::string_view inside = value.substr(std::min(skip_spaces(value, 1), value.size()));
    const bool is_object = opens_object(value);
    const bool is_array =
        value.starts_with('[') && (opens_object(inside) || inside.starts_with('[') ||
                                   inside.starts_with('-') || is_digit(character_at(inside, 0)));
    const std::size_t length = is_object || is_array ? json_value_length(value) : 0;
    const std::string_view rest = value.substr(length);
    const bool is_alone = length > 0 && first_json_value(rest) == rest.size();
    if (is_alone) {
        return JsonLayout::documents;
    }
    if (is_mostly_objects(text)) {
        return JsonLayout::lines;
    }
    const bool is_cut = length == 0 && (is_object || (is_array && opens_object(inside)));
    if (is_cut || (is_object && opens_object(trimmed(rest)))) {
        return has_text(value.substr(0, length), "\n") || is_cut ? JsonLayout::documents
                                                                 : JsonLayout::lines;
    }
    return JsonLayout::none;
}

}  // namespace twinrun
