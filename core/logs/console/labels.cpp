#include "core/logs/console/labels.h"

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/logs/steps/counters.h"

namespace twinrun {
namespace {

constexpr std::size_t most_label_words = 5;
constexpr std::size_t most_heading_words = 16;

std::string_view last_words(std::string_view text, std::size_t count) {
    std::size_t begin = text.size();
    for (; count > 0 && begin != std::string_view::npos && begin > 0; --count) {
        begin = text.rfind(' ', begin - 1);
    }
    return begin == std::string_view::npos || text.empty() ? text : text.substr(begin + 1);
}

bool is_ignored(std::string_view word) {
    const std::size_t dot = word.rfind('.');
    return (dot != std::string_view::npos &&
            is_one_of(word.substr(dot + 1),
                      {"py", "c", "cc", "cpp", "cu", "cuh", "h", "hpp", "go", "rs", "com", "org",
                       "local", "internal", "localdomain"})) ||
           is_one_of(word, {"localhost", "cuda", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul",
                            "Aug", "Sep", "Oct", "Nov", "Dec", "UTC", "GMT"});
}

bool is_run_noun(std::string_view word) {
    return is_one_of(word, {"run", "trial", "experiment", "log", "output"});
}

LabelKind kind_of(std::string_view last, const Words& words) {
    using enum LabelKind;
    if (is_ignored(last)) {
        return ignored;
    }
    if (words.empty() || names_phase(words)) {
        return none;
    }
    if (has_one_of(words, {"per", "time", "best", "total", "max", "number"})) {
        return value;
    }
    if (is_epoch_name(last)) {
        return epoch;
    }
    if (step_name_of(last)) {
        return step;
    }
    if (words == Words{"rank"} || words == Words{"local", "rank"}) {
        return rank;
    }
    if (words == Words{"gpu"}) {
        return gpu;
    }
    return words == Words{"run"} ? run : value;
}

/// Returns a label if the two words at `index` name a run, as "run 2" and "second try" do.
std::string run_named_at(const Words& words, std::size_t index, bool introduces) {
    const std::string& word = words[index];
    const std::string& next = words[index + 1];
    const bool is_number = skip_digits(next, 0) == next.size() || is_one_of(next, {"one", "two"});
    const bool is_letter_name = next == "b" || (next == "a" && index + 2 == words.size());
    const bool may_be_value = !introduces && is_one_of(word, {"log", "output"});
    if (is_run_noun(word) && !may_be_value && (is_number || is_letter_name)) {
        return word + " " + next;
    }
    if (is_one_of(word, {"first", "second", "third", "1st", "2nd", "3rd"}) &&
        (is_run_noun(next) || is_one_of(next, {"try", "attempt", "time", "training"}))) {
        return word + " run";
    }
    return "";
}

}  // namespace

Label interpret_label(std::string_view text) {
    const Words all_words = words_of(text);
    const std::string_view name = last_words(text, most_label_words);
    const Words words = words_of(name);
    const std::string last(last_words(trimmed(name.substr(0, name.find('('))), 1));
    Label label{.name = std::string(name), .kind = kind_of(last, words)};
    label.counter_name = has_one_of(words, {"global"}) ? "global step" : lower_case(last);
    label.names_section = names_training(words) || names_evaluation(words);
    // "val loss" makes the rest of the line evaluation, but "val_loss" and "data/test" do not.
    if (text.find_first_of("_/.") == std::string_view::npos &&
        (names_evaluation(all_words) || names_training(all_words))) {
        label.section = names_evaluation(all_words) ? Section::evaluation : Section::training;
    }
    label.names_loss = names_training_loss(words) && !has_one_of(words, {"best"});
    label.has_digit = has_digit(text);
    if (const std::size_t open = text.rfind('(');
        text.ends_with(')') && is_unit(text.substr(open + 1, text.size() - open - 2))) {
        label.unit = " " + std::string(text.substr(open));
    }
    for (const std::string_view prefix : {"rank", "gpu"}) {
        if (all_words.size() == 1 && all_words.front().starts_with(prefix)) {
            label.rank =
                parse_number<int>(std::string_view(all_words.front()).substr(prefix.size()));
        }
    }
    return label;
}

bool names_phase(const Words& words) {
    return words.size() == 1 && (names_training(words) || names_evaluation(words));
}

std::string run_heading(std::string_view line) {
    const Words words = words_of(line);
    const bool introduces = trimmed(line).ends_with(':');
    std::string heading;
    for (std::size_t index = 0; index + 1 < words.size(); ++index) {
        if (std::string named = run_named_at(words, index, introduces); !named.empty()) {
            if (!heading.empty()) {
                return "";  // A sentence that names two runs is not a heading.
            }
            heading = std::move(named);
        }
    }

    if (heading.empty() && introduces && has_one_of(words, {"again", "rerun"})) {
        return "second run";
    }
    return introduces || words.size() <= most_heading_words ? heading : "";
}

std::vector<std::string_view> aligned_cells(std::string_view line, bool may_hold_spaces) {
    std::vector<std::string_view> cells;
    std::size_t begin = 0;
    for (std::size_t index = 0; index <= line.size(); ++index) {
        const char character = index < line.size() ? line[index] : '|';
        const bool is_gap =
            character == ' ' && (!may_hold_spaces || character_at(line, index + 1) == ' ');
        if (is_gap || character == '|' || character == '\t') {
            if (const auto cell = trimmed(line.substr(begin, index - begin)); !cell.empty()) {
                cells.push_back(cell);
            }
            begin = index + 1;
        }
    }
    return cells;
}

std::vector<std::string_view> column_headings(std::string_view line, std::size_t count) {
    const auto is_usual = [](std::string_view cell) {
        return names_loss(words_of(cell)) || is_counter_name(cell);
    };
    line = trimmed(line);
    line.remove_prefix(line.starts_with('#') ? 1 : 0);
    for (const bool may_hold_spaces : {true, false}) {
        std::vector<std::string_view> cells = aligned_cells(line, may_hold_spaces);
        if (cells.size() == count && std::ranges::any_of(cells, is_usual) &&
            std::ranges::all_of(cells, [](auto cell) { return words_of(cell).size() <= 4; }) &&
            !line.ends_with(':')) {
            return cells;
        }
    }
    return {};
}

}  // namespace twinrun
