#include "core/logs/console/line_shapes.h"

#include "core/logs/console/text_values.h"

namespace twinrun {
namespace {

/// Reads a field's numbers from the digits that are now in their place. False if out of range.
bool reread_numbers(LineField& field) {
    PrintedNumber total;
    const bool has_total = field.total_spelling.empty() ||
                           scan_number(field.total_spelling, total) == field.total_spelling.size();
    field.total = total.value;
    if (field.is_text) {
        field.number = number_for_text(field.spelling);
    }
    return has_total && (field.is_text || field.spelling.empty() ||
                         scan_number(field.spelling, field.number) == field.spelling.size());
}

}  // namespace

bool LineShapes::scan(std::string_view line, std::vector<LineField>& fields) {
    constexpr std::size_t longest_remembered = 2000;
    if (line.size() > longest_remembered) {
        fields.clear();
        return LineScanner::scan(line, fields);
    }
    text_.resize(line.size());
    std::ranges::transform(line, text_.begin(),
                           [](char character) { return is_digit(character) ? '0' : character; });
    Shape& shape = shapes_.at(std::hash<std::string>()(text_) % shapes_.size());
    shape.line.resize(line.size());  // For a known shape, this leaves the fields' views valid.
    std::ranges::copy(line, shape.line.begin());
    bool is_understood = shape.text == text_ && std::ranges::all_of(shape.fields, reread_numbers);
    if (!is_understood) {
        shape.fields.clear();
        is_understood = LineScanner::scan(shape.line, shape.fields);
        const bool may_be_reused =
            is_understood && std::ranges::none_of(shape.fields, &LineField::precedes_comma);
        shape.text = may_be_reused ? std::optional(text_) : std::nullopt;
    }
    fields = shape.fields;
    return is_understood;
}

}  // namespace twinrun
