#include "core/outputs/printed_line.h"

#include <cmath>
#include <unordered_map>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/compare/series_traits.h"
#include "core/logs/series_name.h"

namespace twinrun {
namespace {

constexpr char number_mark = '\x01';

struct Token {
    enum class Kind : std::uint8_t { word, number, other };

    Kind kind;
    std::string_view text;
    bool follows_a_space;
};

bool is_in_a_word(char character) {
    return is_letter(character) || is_digit(character) || character == '_' ||
           static_cast<unsigned char>(character) >= 0x80;
}

/// A word goes on across the slashes, hyphens and dots inside it, as "it/s" and "v1.2" do.
std::size_t end_of_word(std::string_view line, std::size_t at) {
    while (is_in_a_word(character_at(line, at)) ||
           (std::string_view("/-.").find(character_at(line, at)) != std::string_view::npos &&
            is_in_a_word(character_at(line, at + 1)))) {
        ++at;
    }
    return at;
}

/// Returns `start` if no number starts there.
std::size_t end_of_number(std::string_view line, std::size_t start) {
    const auto digit_at = [line](std::size_t at) { return is_digit(character_at(line, at)); };
    const std::size_t first = start + (line[start] == '-' && !digit_at(start - 1) ? 1 : 0);
    if (const std::size_t end = end_of_word(line, first);
        is_one_of(line.substr(first, end - first), {"nan", "NaN", "inf", "Infinity"})) {
        return end;
    }
    std::size_t at = skip_digits(line, first);
    if (at == first) {
        return start;
    }
    while (at - first <= 11 && character_at(line, at) == ',' &&
           skip_digits(line, at + 1) == at + 4 && (at - first) % 4 != 0) {
        at += 4;  // A separator between thousands.
    }
    if (character_at(line, at) == '.' && digit_at(at + 1)) {
        at = skip_digits(line, at + 1);
    }
    const std::size_t sign =
        is_one_of(line.substr(std::min(at + 1, line.size()), 1), {"-", "+"}) ? 1 : 0;
    if ((character_at(line, at) == 'e' || character_at(line, at) == 'E') &&
        digit_at(at + 1 + sign)) {
        at = skip_digits(line, at + 1 + sign);
    }
    // A version or an address, such as 10.0.0.1, is a word.
    return character_at(line, at) == '.' && digit_at(at + 1) ? start : at;
}

std::vector<Token> tokens_of(std::string_view line) {
    std::vector<Token> tokens;
    for (std::size_t at = 0; at < line.size();) {
        Token::Kind kind = Token::Kind::number;
        std::size_t end = end_of_number(line, at);
        if (end == at) {
            kind = is_in_a_word(line[at]) ? Token::Kind::word : Token::Kind::other;
            end = kind == Token::Kind::word ? end_of_word(line, at) : at + 1;
        }
        if (!is_space(line[at])) {
            tokens.push_back(
                {kind, line.substr(at, end - at), is_space(character_at(line, at - 1))});
        }
        at = end;
    }
    return tokens;
}

NumberInLine number_in(std::string_view text) {
    NumberInLine number{std::string(text)};
    std::string plain = lower_case(number.text);
    std::erase(plain, ',');
    number.value = parse_number<double>(plain).value_or(NAN);
    const std::size_t point = plain.find('.');
    const std::size_t exponent = std::min(plain.find('e'), plain.size());
    const double power = exponent == plain.size() ? 0 : std::strtod(&plain[exponent + 1], nullptr);
    const std::size_t decimals = point == std::string::npos ? 0 : exponent - point - 1;
    number.last_place = std::pow(10, power - static_cast<double>(decimals));
    number.is_whole = plain.find_first_of(".en") == std::string::npos;
    return number;
}

struct LabelMeaning {
    bool names_a_rate;
    std::array<bool, 2> is_measured;  ///< For a fraction, and for a whole number.
    bool names_the_loss;
};

/// A log repeats a few labels many times, so each is worked out once.
const LabelMeaning& meaning_of(const std::string& label) {
    constexpr std::size_t most_kept = 10'000;
    thread_local std::unordered_map<std::string, LabelMeaning> known;
    if (const auto found = known.find(label); found != known.end()) {
        return found->second;
    }
    if (known.size() == most_kept) {
        known.clear();
    }
    return known[label] = {names_rate(label),
                           {is_measurement(label, false), is_measurement(label, true)},
                           names_training_loss(words_of(label))};
}

/// As "ms", "GiB", "s/it" and "samples/s" are. A letter alone must touch its number.
bool is_unit_of_a_measurement(const Token& word) {
    const std::string_view unit = word.text.substr(0, word.text.find('/'));
    return word.kind == Token::Kind::word &&
           (is_one_of(unit, {"ns",   "us",     "µs",      "μs",  "ms",   "s",       "sec",
                             "secs", "second", "seconds", "min", "mins", "minutes", "hours",
                             "kB",   "KB",     "MB",      "GB",  "KiB",  "MiB",     "GiB"}) ||
            (unit == "h" && !word.follows_a_space) ||
            meaning_of(std::string(word.text)).names_a_rate);
}

class LineReader {
public:
    explicit LineReader(std::string_view line) : tokens_(tokens_of(line)) {}

    PrintedLine read() && {
        for (; at_ < tokens_.size(); ++at_) {
            const Token& token = tokens_[at_];
            if (token.kind == Token::Kind::number) {
                add_number(number_in(token.text));
            } else if (token.kind == Token::Kind::word) {
                add_word(token.text);
            } else {
                add_sign(token.text.front());
            }
        }
        return std::move(line_);
    }

private:
    [[nodiscard]] bool has(std::size_t ahead, Token::Kind kind) const {
        return at_ + ahead < tokens_.size() && tokens_[at_ + ahead].kind == kind;
    }

    /// Counts the tokens after this number that are the unit of a measurement.
    [[nodiscard]] std::size_t length_of_unit() const {
        if (!has(1, Token::Kind::word)) {
            return 0;
        }
        // "12.5k tokens/s" has a factor before its unit, and "1m 30s" a second number.
        const Token& next = tokens_[at_ + 1];
        if (!next.follows_a_space && is_one_of(next.text, {"k", "K", "M", "G", "m"})) {
            if (has(2, Token::Kind::word) && names_rate(std::string(tokens_[at_ + 2].text))) {
                return 2;
            }
            return next.text == "m" && has(3, Token::Kind::word) && tokens_[at_ + 3].text == "s"
                       ? 1
                       : 0;
        }
        // In "mean 0.5 min 0.1", the word after a labelled number is the next one's label.
        const bool labels_the_next =
            next.follows_a_space && !words_.empty() &&
            (has(2, Token::Kind::number) ||
             (has(3, Token::Kind::number) && is_one_of(tokens_[at_ + 2].text, {":", "="})));
        return !labels_the_next && is_unit_of_a_measurement(next) ? 1 : 0;
    }

    void add_number(NumberInLine number) {
        // In "Time 0.12 (0.13)" and in a list, one label serves several numbers.
        if (!words_.empty() || !has_passed_a_sign_) {
            label_ = join(words_, " ");
        }
        const std::size_t unit = length_of_unit();
        if (unit > 0 || is_clock_reading(number.value, number.is_whole) ||
            meaning_of(label_).is_measured.at(number.is_whole ? 1 : 0)) {
            add_blank();
            at_ += unit;
        } else {
            number.is_training_loss = meaning_of(label_).names_the_loss;
            line_.shape += number_mark;
            line_.numbers.push_back(std::move(number));
        }
        // A unit has said what this number is, so the next one needs a label of its own.
        label_ =
            unit > 0 && has(1, Token::Kind::other) && tokens_[at_ + 1].text != "(" ? "" : label_;
        words_.clear();
        has_passed_a_sign_ = false;
    }

    void add_word(std::string_view word) {
        constexpr std::size_t most_in_a_label = 3;
        // Bars and rules are drawn with signs outside ASCII, and are as long as the room allows.
        if (word.starts_with("\xe2\x94") || word.starts_with("\xe2\x95") ||
            word.starts_with("\xe2\x96")) {
            return;
        }
        if (words_.size() == most_in_a_label) {
            words_.erase(words_.begin());
        }
        words_.emplace_back(word);
        line_.shape.append(word).push_back(' ');
    }

    void add_sign(char sign) {
        if (sign == blank) {
            add_blank();
            words_.clear();
            label_.clear();
        } else if (!line_.shape.ends_with(sign) ||
                   std::string_view("-=#*").find(sign) == std::string_view::npos) {
            line_.shape += sign;
        }
        has_passed_a_sign_ = std::string_view(",(/").find(sign) != std::string_view::npos;
    }

    /// Neighbours become one, since "59s" and "1m 0s" are both one circumstance.
    void add_blank() {
        if (!line_.shape.ends_with(blank)) {
            line_.shape += blank;
        }
    }

    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    std::vector<std::string> words_;  ///< The last ones since the last number.
    std::string label_;
    bool has_passed_a_sign_ = false;
    PrintedLine line_;
};

}  // namespace

std::string PrintedLine::whole() const {
    std::string text = shape;
    for (const NumberInLine& number : numbers) {
        text.append(" ").append(number.text);
    }
    return text;
}

PrintedLine read_line(std::string line, const Circumstances& circumstances) {
    line = circumstances.without_names_and_moments(std::move(line));
    blank_log_stamps(line);
    return LineReader(line).read();
}

}  // namespace twinrun
