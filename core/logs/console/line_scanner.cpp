#include "core/logs/console/line_scanner.h"

#include "core/base/words.h"
#include "core/logs/compare/series_traits.h"
#include "core/logs/console/number_tokens.h"
#include "core/logs/console/text_values.h"

namespace twinrun {

bool LineScanner::scan(std::string_view line, std::vector<LineField>& fields) {
    LineScanner scanner(line, fields);
    while (scanner.index_ < line.size()) {
        const char character = line[scanner.index_];
        if (character == ' ') {
            ++scanner.index_;
        } else if (is_letter(character)) {
            scanner.take_word();
        } else if (starts_number(line, scanner.index_)) {
            scanner.take_number();
        } else {
            scanner.take_punctuation();
        }
    }
    scanner.end_label(true);
    if (scanner.skipped_text_ && !fields.empty()) {
        fields.back().skipped_text = true;
    }
    return scanner.is_understood_;
}

std::size_t LineScanner::word_end(std::size_t begin) const {
    std::size_t end = begin;
    while (true) {
        const char character = at(end);
        if (is_letter(character) || is_digit(character)) {
            ++end;
        } else if ((character == '/' || character == '.' || character == '@' || character == '-') &&
                   (is_letter(at(end + 1)) || is_digit(at(end + 1)))) {
            end += 2;
        } else {
            return end;
        }
    }
}

void LineScanner::take_word() {
    const std::size_t begin = index_;
    PrintedNumber number;
    index_ += scan_non_finite_word(line_, begin, position_ == 0 ? label_ : "",
                                   position_ > 0 && label_.empty(), number);
    if (index_ > begin) {
        add({.number = number});
        return;
    }
    index_ = word_end(begin);
    const std::string_view word = line_.substr(begin, index_ - begin);
    if (at(index_) == '(' &&
        (word.starts_with("np.") ||
         is_one_of(word, {"tensor", "Tensor", "array", "Array", "tf.Tensor", "DeviceArray"}))) {
        ++index_;
        wrapper_depth_ = ++depth_;
        return;
    }
    if (wrapper_depth_ > 0) {
        // From "device='cuda:0'" on, a printed tensor holds no more values.
        for (; index_ < line_.size() && depth_ >= wrapper_depth_; ++index_) {
            depth_ += (at(index_) == '(' ? 1 : 0) - (at(index_) == ')' ? 1 : 0);
        }
        wrapper_depth_ = 0;
        return;
    }
    index_ = skip_label_suffix(line_, index_);
    const char* const start = &line_[begin];
    const bool continues =
        awaits_value() && label_.data() + label_.size() + 1 == start && line_[begin - 1] == ' ';
    const bool is_log_level = is_one_of(word, {"INFO", "DEBUG", "WARN", "WARNING", "ERROR"});
    if (is_log_level || is_sample_name(word, is_assignment(line_, index_))) {
        is_understood_ &= !hides_a_fraction(word);
        skipped_text_ |= !is_log_level;
        end_label();
    } else if (continues) {
        label_ = {label_.data(), label_.size() + 1 + index_ - begin};
    } else {
        const bool is_text_value =
            assigned_by_ == '=' && position_ == 0 && !is_assignment(line_, index_);
        end_label(true);
        label_ = {start, index_ - begin};
        if (is_text_value) {
            end_label();
        }
    }
    if (const std::string_view text = find_text_value(label_, line_, index_); !text.empty()) {
        index_ = static_cast<std::size_t>(text.data() - line_.data()) + text.size();
        add({.spelling = text, .number = number_for_text(text), .is_text = true});
        end_label();
    }
}

void LineScanner::take_number() {
    const std::size_t begin = index_;
    LineField field;
    const std::size_t length = scan_number(line_.substr(begin), field.number);
    index_ += std::max<std::size_t>(length, 1);
    if (length == 0) {
        skip_token(false);
        return;
    }
    if (at(index_) != ' ') {
        if (const std::size_t end = skip_date_or_time(line_, begin); end != begin) {
            index_ = end;
            end_label();
            return;
        }
        if (at(index_) == '.' && is_digit(at(index_ + 1))) {
            skip_token(false);
            index_ = at(index_) == ':' ? skip_digits(line_, index_ + 1) : index_;  // A port.
            return;
        }
    }
    field.spelling = line_.substr(begin, length);
    if (field.number.is_integer) {
        // A comma can be part of a number only after a label and outside brackets.
        field.precedes_comma =
            at(index_) == ',' && is_digit(at(index_ + 1)) && awaits_value() && depth_ == 0;
        if (field.precedes_comma) {
            index_ = std::max(index_, scan_with_commas(line_, begin, label_, field.number));
        }
        take_total(field);
    }
    if (take_unit(field)) {
        take_rate_name(field);
        add(field);
    }
}

void LineScanner::take_total(LineField& field) {
    const std::size_t slash = index_ + (at(index_) == ' ' ? 1 : 0);
    if (at(slash) != '/') {
        return;
    }
    const std::size_t begin = skip_spaces(line_, slash + 1);
    PrintedNumber total;
    if (const std::size_t length = scan_number(line_.substr(begin), total);
        length > 0 && total.is_integer) {
        field.total = total.value;
        field.total_spelling = line_.substr(begin, length);
        index_ = begin + length;
    }
}

/// Returns false if the number turns out to be the start of something else, such as a hash.
bool LineScanner::take_unit(LineField& field) {
    const bool is_attached = is_letter(at(index_)) || (at(index_) == '/' && at(index_ + 1) == 's');
    const std::size_t begin = index_ + (is_attached ? 0 : 1);
    if (!is_attached && (at(index_) != ' ' || !is_letter(at(begin)))) {
        return true;
    }
    const std::size_t end = word_end(begin);
    const std::string_view word = line_.substr(begin, end - begin);
    if (is_attached && !is_unit(word) && (word.size() > 1 || !has_text("kKMBGmhdx", word))) {
        skip_token(has_text("dhm", word.substr(0, 1)) && is_digit(at(begin + 1)));  // "1h23m"
        return false;
    }
    // In "loss 0.3 tok/s 1200", what looks like a unit is the next label.
    const bool is_label =
        is_assignment(line_, end) || (awaits_value() && is_digit(at(skip_spaces(line_, end))));
    if (is_attached || (!is_label && is_unit(word))) {
        field.unit = word;
        index_ = end;
    }
    return true;
}

/// A number without a label may have its name after it, as in "| 40.2% bf16 MFU |".
void LineScanner::take_rate_name(LineField& field) {
    if (!field.unit.empty() || awaits_value()) {
        return;
    }
    const std::size_t begin =
        at(skip_spaces(line_, index_)) == '%' ? line_.find('%', index_) + 1 : index_;
    std::size_t end = begin;
    while (at(end) == ' ' && is_letter(at(end + 1))) {
        end = word_end(end + 1);
    }
    const std::string_view words = trimmed(line_.substr(begin, end - begin));
    if (!words.empty() && has_text("|,;)]", line_.substr(skip_spaces(line_, end), 1)) &&
        names_rate(std::string(words))) {
        field.unit = words;
        index_ = end;
    }
}

void LineScanner::take_punctuation() {
    const char character = line_[index_++];
    if (character == ':' && line_.substr(index_).starts_with("//")) {
        index_ = std::min(line_.find_first_of(" \t,;|'\")]}", index_), line_.size());
        end_label();
    } else if (character == ':' || (character == '=' && at(index_) != '=' && at(index_) != '>')) {
        assigned_by_ = awaits_value() ? character : assigned_by_;
    } else if (character == '(' || character == '[') {
        ++depth_;
    } else if (character == ')' || character == ']') {
        wrapper_depth_ = depth_ == wrapper_depth_ ? 0 : wrapper_depth_;
        depth_ = std::max(depth_ - 1, 0);
    } else if (character == '|' && position_ > 0) {
        end_label();
    }
}

void LineScanner::skip_token(bool is_understood) {
    index_ = word_end(index_);
    is_understood_ &= is_understood;
    end_label();
}

void LineScanner::add(LineField field) {
    field.label = label_;
    field.position = position_++;
    field.has_number = true;
    field.is_assigned = assigned_by_ != '\0';
    field.in_brackets = depth_ > 0 && wrapper_depth_ == 0;
    field.ends_line = index_ == line_.size();
    fields_->push_back(field);
}

void LineScanner::end_label(bool is_heading) {
    if (awaits_value()) {
        fields_->push_back({.label = label_, .is_heading = is_heading});
        is_understood_ &= !hides_a_fraction(label_);
    }
    label_ = {};
    position_ = 0;
    assigned_by_ = '\0';
}

}  // namespace twinrun
