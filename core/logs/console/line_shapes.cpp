#include "core/logs/console/line_shapes.h"

#include "core/base/characters.h"
#include "core/logs/console/text_values.h"

namespace twinrun {
namespace {

constexpr std::size_t longest_remembered = 2000;

}  // namespace

/// Points the shape's fields at a new line. Returns false if a number there is out of range.
bool LineShapes::reread_numbers(Shape& shape, std::string_view line) {
    const auto move = [&](std::string_view& part) {
        if (!part.empty()) {
            part = {&line[part.data() - shape.line], part.size()};
        }
    };
    bool is_read = true;
    for (LineField& field : shape.fields) {
        move(field.label);
        move(field.unit);
        move(field.spelling);
        move(field.total_spelling);
        if (field.is_text) {
            field.number = number_for_text(field.spelling);
        } else if (!field.spelling.empty()) {
            is_read &= scan_number(field.spelling, field.number) == field.spelling.size();
        }
        if (PrintedNumber total; !field.total_spelling.empty()) {
            is_read &= scan_number(field.total_spelling, total) == field.total_spelling.size();
            field.total = total.value;
        }
    }
    shape.line = line.data();
    return is_read;
}

bool LineShapes::scan(std::string_view line, std::vector<LineField>& fields) {
    fields.clear();
    if (line.size() > longest_remembered) {
        return LineScanner::scan(line, fields);
    }
    text_.resize(line.size());
    std::ranges::transform(line, text_.begin(),
                           [](char character) { return is_digit(character) ? '0' : character; });
    Shape& shape = shapes_.at(std::hash<std::string>()(text_) % shapes_.size());
    if (shape.text == text_ && reread_numbers(shape, line)) {
        fields = shape.fields;
        return true;
    }
    const bool is_understood = LineScanner::scan(line, fields);
    if (is_understood && std::ranges::none_of(fields, &LineField::precedes_comma)) {
        shape.text = text_;
        shape.line = line.data();
        shape.fields = fields;
    }
    return is_understood;
}

}  // namespace twinrun
