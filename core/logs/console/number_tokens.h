#pragma once

// What has digits in console text, and is no plain number. A function that takes a line and an
// index returns where the thing ends, or the same index if it is not there.

#include "core/base/characters.h"
#include "core/logs/text/printed_number.h"

namespace twinrun {

/// "-inf" too, but "nan" and "inf" start like words.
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

/// The length of a "nan" or "inf" that is no word of a sentence, or of a loss's "None". Else 0.
std::size_t scan_lost_number(std::string_view line, std::size_t index, std::string_view label,
                             bool is_in_columns, PrintedNumber& number);

/// A word such as "tensor", whose brackets hold a value.
bool is_wrapper(std::string_view word);

bool is_log_level(std::string_view word);

/// Such as "2026-03-01T10:00:00,137+01:00", "03/01 10:00:00" or "0:36:54".
std::size_t skip_date_or_time(std::string_view line, std::size_t index);

/// Reads "12,345,678" or "0,693". A loss of "2,313" is taken to have a decimal comma.
std::size_t scan_with_commas(std::string_view line, std::size_t index, std::string_view label,
                             PrintedNumber& number);

/// A word in brackets that belongs to a label, as in "Epoch(train)" or "time (ms)".
std::size_t skip_remark(std::string_view line, std::size_t index);

/// As "loss0.25" does.
bool hides_a_fraction(std::string_view words);

/// A word such as "img_00123" or "cat.jpg", which changes from line to line and so is no label.
bool names_a_sample(std::string_view word, bool is_assigned_to);

/// The level, date, time, thread and source line with which glog and absl open a line.
std::size_t skip_glog_prefix(std::string_view line);

}  // namespace twinrun
