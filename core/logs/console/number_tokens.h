#pragma once

// Recognises the parts of console text that have digits but are not plain numbers. A `skip_`
// function returns the index at which its part ends, or the same index if the part is not there.

#include "core/base/characters.h"
#include "core/logs/text/printed_number.h"

namespace twinrun {

/// Also true for "-inf". Without a sign, "nan" and "inf" are scanned as words.
constexpr bool starts_number(std::string_view line, std::size_t index) {
    if (line[index] == '-' || line[index] == '+') {
        const std::string_view word = line.substr(++index, 3);
        if (word == "inf" || word == "Inf" || word == "nan") {
            return !is_letter(character_at(line, index + 3)) || line[index + 3] == 'i';
        }
    }
    return is_digit(character_at(line, index + (character_at(line, index) == '.' ? 1 : 0)));
}

/// Whether a colon or an equals sign comes next.
constexpr bool is_assignment(std::string_view line, std::size_t index) {
    index += character_at(line, index) == '\'' || character_at(line, index) == '"' ? 1 : 0;
    index += character_at(line, index) == ' ' ? 1 : 0;
    return character_at(line, index) == ':' || character_at(line, index) == '=';
}

/// Reads "nan", "inf" or a loss of "None", and returns its length. Returns 0 inside a sentence.
std::size_t scan_non_finite_word(std::string_view line, std::size_t index, std::string_view label,
                                 bool is_in_columns, PrintedNumber& number);

std::size_t skip_clock(std::string_view line, std::size_t index);

/// Skips the likes of "2026-03-01T10:00:00,137+01:00", "03/01 10:00:00" or "0:36:54".
std::size_t skip_date_or_time(std::string_view line, std::size_t index);

/// Reads "12,345,678" or "0,693". A loss of "2,313" is taken to have a decimal comma.
std::size_t scan_with_commas(std::string_view line, std::size_t index, std::string_view label,
                             PrintedNumber& number);

/// Skips a word in brackets that belongs to a label, as in "Epoch(train)" or "time (ms)".
std::size_t skip_label_suffix(std::string_view line, std::size_t index);

/// Whether a decimal number is joined to a word, as in "loss0.25", so that it is not read.
bool hides_a_fraction(std::string_view words);

/// Whether the word is like "img_00123" or "cat.jpg", which vary by line and so are not labels.
bool is_sample_name(std::string_view word, bool is_assigned_to);

/// Skips the level, date, time, thread and source line with which glog and absl open a line.
std::size_t skip_glog_prefix(std::string_view line);

}  // namespace twinrun
