#include "core/logs/console/number_tokens.h"

#include <cmath>

#include "core/logs/series_name.h"
#include "core/logs/tables/cell_number.h"

namespace twinrun {

std::size_t skip_clock(std::string_view line, std::size_t index) {
    std::size_t end = skip_digits(line, index);
    int colons = 0;
    while (end > index && character_at(line, end) == ':' && skip_digits(line, end + 1) == end + 3) {
        end += 3;
        ++colons;
    }
    const char next = character_at(line, end);
    if (colons == 0) {
        return index;
    }
    if ((next == '.' || (next == ',' && skip_digits(line, end + 1) == end + 4)) &&
        is_digit(character_at(line, end + 1))) {
        // "10:12.5" is a step and its value.
        end = colons > 1 ? skip_digits(line, end + 1) : index;
    }
    return end;
}

namespace {

std::size_t skip_date(std::string_view line, std::size_t index) {
    const std::size_t first = skip_digits(line, index);
    const char separator = character_at(line, first);
    if (first == index || first - index > 4 ||
        (separator != '-' && separator != '/' && separator != '.')) {
        return index;
    }
    std::size_t second = skip_digits(line, first + 1);
    while (second < first + 4 && separator != '.' && is_letter(character_at(line, second))) {
        ++second;  // A month's name.
    }
    if (second == first + 1 || second > first + 4) {
        return index;
    }
    if (character_at(line, second) == separator && is_digit(character_at(line, second + 1))) {
        return skip_digits(line, second + 1);
    }
    const bool is_month_and_day = separator != '.' && first == index + 2 && second == first + 3 &&
                                  character_at(line, second) == ' ' &&
                                  skip_clock(line, second + 1) >= second + 9;
    return is_month_and_day ? second : index;
}

}  // namespace

std::size_t scan_non_finite_word(std::string_view line, std::size_t index, std::string_view label,
                                 bool is_in_columns, PrintedNumber& number) {
    const int first = line[index] | 0x20;
    if (first != 'n' && first != 'i') {
        return 0;
    }
    if (is_one_of(line.substr(index, 4), {"None", "null"}) &&
        !is_letter(character_at(line, index + 4))) {
        const Words words = words_of(label);
        number = {.value = NAN};
        return !words.empty() && names_loss({words.back()}) ? 4 : 0;
    }
    const std::size_t length = scan_number(line.substr(index), number);
    const bool leads_word = is_letter(character_at(line, index + length + 1));
    if (label.empty()) {
        return is_assignment(line, index + length) || (leads_word && !is_in_columns) ? 0 : length;
    }
    return leads_word && is_one_of(label.substr(label.rfind(' ') + 1), {"of", "no", "for"})
               ? 0
               : length;
}

std::size_t skip_date_or_time(std::string_view line, std::size_t index) {
    const std::size_t date_end = skip_date(line, index);
    const bool joined = date_end != index && has_text("T _", line.substr(date_end, 1));
    const std::size_t clock = std::min(date_end + (joined ? 1 : 0), line.size());
    const std::size_t end = skip_clock(line, clock);
    if (end == clock) {
        return date_end;
    }
    const char zone = character_at(line, end);
    if ((zone == '+' || zone == '-') && is_digit(character_at(line, end + 1))) {
        return std::max(skip_clock(line, end + 1), skip_digits(line, end + 1));
    }
    return end + (zone == 'Z' ? 1 : 0);
}

std::size_t scan_with_commas(std::string_view line, std::size_t index, std::string_view label,
                             PrintedNumber& number) {
    const std::size_t first = index + (is_digit(line[index]) ? 0 : 1);
    const std::size_t comma = skip_digits(line, first);
    std::size_t end = comma;
    while (character_at(line, end) == ',' && skip_digits(line, end + 1) == end + 4) {
        end += 4;
    }
    const bool has_point = character_at(line, end) == '.' && is_digit(character_at(line, end + 1));
    const bool is_grouped = end > comma && comma - first <= 3 && line[first] != '0' &&
                            (has_point || end > comma + 4 || !names_loss(words_of(label)));
    if (!is_grouped) {
        end = skip_digits(line, comma + 1);
        if (has_text(",.", line.substr(end, 1)) && is_digit(character_at(line, end + 1))) {
            return index;  // A list, as in "step 1,0.693".
        }
    }
    PrintedNumber ignored;  // A fraction or an exponent may follow the last digit.
    end += std::max<std::size_t>(scan_number(line.substr(end - 1), ignored), 1) - 1;
    end -= line[end - 1] == '.' ? 1 : 0;
    const auto whole = parse_with_mark(line.substr(index, end - index),
                                       is_grouped ? DecimalMark::point : DecimalMark::comma);
    number = whole.value_or(number);
    return whole ? end : index;
}

std::size_t skip_label_suffix(std::string_view line, std::size_t index) {
    const std::size_t open = index + (character_at(line, index) == ' ' ? 1 : 0);
    if (character_at(line, open) != '(') {
        return index;
    }
    std::size_t end = open + 1;
    while (end < line.size() && (is_letter(line[end]) || line[end] == '/' || line[end] == '%')) {
        ++end;
    }
    return character_at(line, end) == ')' ? end + 1 : index;
}

bool hides_a_fraction(std::string_view words) {
    for (std::size_t index = 1; index + 1 < words.size(); ++index) {
        if (words[index] == '.' && is_digit(words[index - 1]) && is_digit(words[index + 1])) {
            return true;
        }
    }
    return false;
}

bool is_sample_name(std::string_view word, bool is_assigned_to) {
    const std::size_t dot = word.rfind('.');
    return (dot != std::string_view::npos &&
            is_one_of(word.substr(dot + 1), {"jpg", "jpeg", "JPEG", "png", "tif", "wav", "mp4",
                                             "npy", "gz", "pt", "pth", "ckpt"})) ||
           (!is_assigned_to && !has_text(word, "@") &&
            !std::ranges::search_n(word, 3, true, {}, is_digit).empty());
}

std::size_t skip_glog_prefix(std::string_view line) {
    if (line.empty() || line[0] < 'E' || line[0] > 'W' || skip_digits(line, 1) != 5 ||
        skip_clock(line, 6) <= 6) {
        return 0;
    }
    const std::size_t close = line.find("] ");
    return close == std::string_view::npos ? 0 : close + 2;
}

}  // namespace twinrun
