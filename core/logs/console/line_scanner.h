#pragma once

#include <vector>

#include "core/base/characters.h"
#include "core/logs/text/printed_number.h"

namespace twinrun {

/// A number on a line of console text with the words before it, or words with no number.
struct LineField {
    std::string_view label;
    std::string_view unit;
    std::string_view spelling;  ///< Empty for "nan" and "inf".
    std::string_view total_spelling;
    PrintedNumber number;
    double total = 0;  ///< The 391 of "10/391".
    int position = 0;  ///< How many numbers have come since the label.
    bool has_number = false;
    bool is_assigned = false;  ///< A colon or an equals sign follows the label.
    bool in_brackets = false;
    bool is_heading = false;  ///< Words that are followed by other words, or by nothing.
    bool ends_line = false;
    bool is_text = false;       ///< The value is a hash or a file name, and `number` encodes it.
    bool skipped_text = false;  ///< Set on the last field if the line had an unlabelled file name.
    bool precedes_comma = false;  ///< A comma and digits follow, which may belong to the number.
};

/// Finds the fields of a line, and skips its dates and clock times.
class LineScanner {
public:
    /// Appends to `fields`. Returns false if some digits were not a number, date or time.
    static bool scan(std::string_view line, std::vector<LineField>& fields);

private:
    LineScanner(std::string_view line, std::vector<LineField>& fields)
        : line_(line), fields_(&fields) {}

    [[nodiscard]] char at(std::size_t index) const { return character_at(line_, index); }
    [[nodiscard]] bool awaits_value() const { return !label_.empty() && position_ == 0; }
    [[nodiscard]] std::size_t word_end(std::size_t begin) const;

    void take_word();
    void take_number();
    void take_punctuation();
    void take_total(LineField& field);
    bool take_unit(LineField& field);
    void take_rate_name(LineField& field);
    void skip_token(bool is_understood);
    void add(LineField field);
    void end_label(bool is_heading = false);

    std::string_view line_;
    std::vector<LineField>* fields_;
    std::size_t index_ = 0;
    std::string_view label_;
    int position_ = 0;
    char assigned_by_ = '\0';
    int depth_ = 0;
    int wrapper_depth_ = 0;  ///< Inside "tensor(", the depth of its bracket.
    bool is_understood_ = true;
    bool skipped_text_ = false;
};

}  // namespace twinrun
