#include "core/outputs/text_comparison.h"

#include <boost/tokenizer.hpp>
#include <re2/re2.h>

#include <cmath>
#include <future>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/base/checksum.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/text/text_cleaning.h"
#include "core/outputs/printed_line.h"

namespace twinrun {
namespace {

/// The digests stand in for a line's parts, so that a long log takes little memory.
struct Line {
    std::string_view text;
    std::size_t number = 0;
    std::uint64_t whole = 0;
    std::uint64_t shape = 0;
    /// The shape with the whole numbers that lead the line, such as its step. Lines that have it in
    /// common are about one thing.
    std::uint64_t subject = 0;
    /// Whether it is printed at all depends on time or on a cache, as for a download.
    bool is_optional = false;
    bool is_matched = false;
};

/// Splits at whichever of comma, tab, bar and semicolon comes first in the line, or else at spaces.
std::vector<std::string> cells_of(std::string_view line) {
    const std::size_t separator = line.find_first_of(",\t|;");
    if (separator == std::string_view::npos) {
        std::vector<std::string> words = split(line, ' ');
        std::erase(words, "");
        return words;
    }
    using Separator = boost::escaped_list_separator<char>;
    const boost::tokenizer<Separator, std::string_view::const_iterator> cells(
        line.begin(), line.end(), Separator("", std::string(1, line[separator]), "\""));
    return {cells.begin(), cells.end()};
}

bool has_a_fraction(std::string_view line) {
    const std::size_t point = line.rfind('.');
    return is_digit(character_at(line, point - 1)) && is_digit(character_at(line, point + 1));
}

/// Blanks the cells of a table's rows whose heading names a measurement.
class TableColumns {
public:
    std::string without_measurements(std::string_view line) {
        if (std::ranges::count(is_measured_, true) == 0 && has_a_fraction(line)) {
            return std::string(line);  // It is no heading, and no column is to be left out.
        }
        std::vector<std::string> cells = cells_of(line);
        const auto has_a_number = [](const std::string& cell) {
            return is_digit(character_at(cell, cell.find_first_not_of(" -\"")));
        };
        const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, has_a_number));
        if (numbers == 0 && std::ranges::any_of(line, is_letter)) {
            is_measured_.clear();
            for (const std::string& heading : cells) {
                is_measured_.push_back(is_measurement(heading, false));
            }
        }
        if (numbers < 2 || cells.size() != is_measured_.size()) {
            return std::string(line);
        }
        for (std::size_t column = 0; column < cells.size(); ++column) {
            cells[column] = is_measured_[column] ? std::string(1, blank) : cells[column];
        }
        return join(cells, " | ");
    }

private:
    std::vector<bool> is_measured_;
};

/// Finds the lines that hold only measurements: the tables of nvidia-smi, and what stands behind or
/// indented below a heading such as "time (ms):".
class MeasurementBlocks {
public:
    bool contain(std::string_view line) {
        static const RE2 heading(R"(^[^\d(|]*time[^\d(|]*\((?:ms|us|s)\) *(?:\||:\s*$))",
                                 RE2::Latin1);
        // nvidia-smi's rows for GPUs and processes each show memory, as in "1500MiB".
        if (line.starts_with('|') && is_digit(character_at(line, line.find("MiB") - 1))) {
            goes_on_with_ = "";
        } else if (has_text(line, "s)") && RE2::PartialMatch({line.data(), line.size()}, heading)) {
            goes_on_with_ = has_digit(line) ? "" : " \t";
        } else if (!has_text(goes_on_with_, line.substr(0, 1))) {
            goes_on_with_ = "";
            return false;
        }
        return true;
    }

private:
    std::string_view goes_on_with_;  ///< The first characters of the block's further lines.
};

/// What a progress bar shows at a moment depends on time, and what is printed meanwhile stands
/// behind it. Returns that, or the whole line if it is a finished bar, or nothing.
std::string_view without_running_bar(std::string_view line, bool& is_a_bar) {
    static const RE2 bar(R"(^.*?(?:(\d+)%\|[^|]*\|[^\[]*|\d\w* )\[[\d:]+[<,][^\]]*\])",
                         RE2::Latin1);
    re2::StringPiece rest(line.data(), line.size());
    std::string percent;
    is_a_bar = has_text(line, "]") && RE2::Consume(&rest, bar, &percent);
    const std::string_view behind(rest.data(), rest.size());
    if (is_a_bar && std::ranges::all_of(behind, is_space)) {
        return percent == "100" ? line : "";
    }
    is_a_bar = false;
    return behind;
}

bool is_a_notice(std::string_view line) {
    static const RE2 notice(
        R"(://|\.cache/|Warning: |-packages/\S+\.py:\d+: |^(?:\[rank\d+\]: ?)?\[?W[01]\d\d+ )",
        RE2::Latin1);
    return RE2::PartialMatch({line.data(), line.size()}, notice);
}

Line digest_of(const PrintedLine& read) {
    Line line{.whole = checksum(read.whole()), .shape = checksum(read.shape)};
    line.subject = line.shape;
    for (std::size_t at = 0; at + 1 < read.numbers.size() && read.numbers[at].is_whole; ++at) {
        line.subject = fold(line.subject, checksum(read.numbers[at].text));
    }
    return line;
}

class Text {
public:
    Text(std::string text, const Circumstances& circumstances)
        : text_(to_utf8(std::move(text))), circumstances_(&circumstances) {
        clean_text(text_);
        TableColumns table;
        MeasurementBlocks measurements;
        bool follows_a_warning = false;
        std::size_t number = 0;
        for (std::string_view rest = text_; !rest.empty(); ++number) {
            std::string_view shown = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(rest.size(), shown.size() + 1));
            shown = shown.substr(0, shown.find_last_not_of('\r') + 1);
            bool is_a_bar = false;
            shown = without_running_bar(shown.substr(shown.rfind('\r') + 1), is_a_bar);
            if (std::ranges::all_of(shown, is_space) || is_of_a_tracker(shown) ||
                measurements.contain(shown)) {
                continue;
            }
            std::string cells = table.without_measurements(shown);
            Line line = digest_of(read_line(cells, circumstances));
            line.text = shown;
            line.number = number + 1;
            // Python prints a warning's line of source below it.
            line.is_optional =
                is_a_bar || (follows_a_warning && shown.starts_with("  ")) || is_a_notice(shown);
            follows_a_warning = has_text(shown, "Warning: ");
            if (cells != shown && has_text(cells, std::string_view(&blank, 1))) {
                rows_.emplace(line.number, std::move(cells));
            }
            lines.push_back(line);
        }
    }

    [[nodiscard]] std::vector<NumberInLine> numbers_in(const Line& line) const {
        const auto row = rows_.find(line.number);
        return read_line(row != rows_.end() ? row->second : std::string(line.text), *circumstances_)
            .numbers;
    }

    std::vector<Line> lines;

private:
    /// A tracker reports its own names and addresses for each run.
    static bool is_of_a_tracker(std::string_view line) {
        return starts_with_one_of(line, {"wandb:", "swanlab:", "COMET ", "ClearML ", "[neptune]"});
    }

    std::string text_;
    const Circumstances* circumstances_;
    std::unordered_map<std::size_t, std::string> rows_;  ///< Those in which cells were blanked.
};

void match_equal_lines(std::vector<Line>& own, const std::vector<Line>& others) {
    std::unordered_map<std::uint64_t, std::size_t> left;
    for (const Line& line : others) {
        ++left[line.whole];
    }
    for (Line& line : own) {
        std::size_t& count = left[line.whole];
        line.is_matched = count > 0;
        count -= line.is_matched ? 1 : 0;
    }
}

/// For each subject of which both runs have an unmatched line, pairs its lines in their order.
std::vector<std::array<const Line*, 2>> lines_with_other_numbers(const Text& a, const Text& b) {
    std::array<std::unordered_set<std::uint64_t>, 2> unmatched;
    for (const std::size_t run : {0, 1}) {
        for (const Line& line : (run == 0 ? a : b).lines) {
            if (!line.is_matched) {
                unmatched[run].insert(line.subject);
            }
        }
    }
    std::unordered_map<std::uint64_t, std::vector<const Line*>> waiting;  // The last comes first.
    for (const Line& line : b.lines | std::views::reverse) {
        if (unmatched[0].contains(line.subject) && unmatched[1].contains(line.subject)) {
            waiting[line.subject].push_back(&line);
        }
    }
    std::vector<std::array<const Line*, 2>> pairs;
    for (const Line& line : a.lines) {
        if (const auto found = waiting.find(line.subject);
            found != waiting.end() && !found->second.empty()) {
            const Line* const other = found->second.back();
            found->second.pop_back();
            if (other->whole != line.whole && !(line.is_matched && other->is_matched) &&
                !is_a_notice(line.text)) {
                pairs.push_back({&line, other});
            }
        }
    }
    return pairs;
}

OutputPlace place_of(const Line* a, const Line* b) {
    const auto text_of = [](const Line* line) {
        return line == nullptr ? ""
                               : std::string(line->text.substr(line->text.find_first_not_of(' ')));
    };
    OutputPlace place{"line " + std::to_string((a != nullptr ? a : b)->number), text_of(a),
                      text_of(b)};
    if (a == nullptr || b == nullptr) {
        place.only_in = a != nullptr ? Side::a : Side::b;
    }
    return place;
}

bool are_equal(const NumberInLine& a, const NumberInLine& b, bool allows_other_precision) {
    const double margin = allows_other_precision && a.last_place != b.last_place
                              ? std::max(a.last_place, b.last_place) * 0.51
                              : 0;
    return a.value == b.value || std::abs(a.value - b.value) <= margin ||
           (std::isnan(a.value) && std::isnan(b.value));
}

/// Notes the first of those pairs whose numbers differ, and the one with the largest gap.
void compare_numbers(const Text& a, const Text& b, const TextRules& rules,
                     OutputComparison& result) {
    std::unordered_map<std::uint64_t, std::size_t> uses_of_shapes;
    for (const Line& line : a.lines) {
        ++uses_of_shapes[line.shape];
    }
    for (const auto& [in_a, in_b] : lines_with_other_numbers(a, b)) {
        const std::vector<NumberInLine> of_a = a.numbers_in(*in_a);
        const std::vector<NumberInLine> of_b = b.numbers_in(*in_b);
        for (std::size_t at = 0; at < std::min(of_a.size(), of_b.size()); ++at) {
            if (are_equal(of_a[at], of_b[at], rules.allows_other_precision)) {
                continue;
            }
            result.note(place_of(in_a, in_b));
            // Whole numbers are counts and settings, which rounding says nothing about.
            const bool has_a_gap =
                !(of_a[at].is_whole && of_b[at].is_whole) &&
                (rules.has_gaps_in_recurring_lines ||
                 (uses_of_shapes[in_a->shape] == 1 && !of_a[at].is_training_loss));
            if (has_a_gap) {
                result.note_gap(place_of(in_a, in_b),
                                gap_between(of_a[at].value, of_b[at].value,
                                            std::max(of_a[at].last_place, of_b[at].last_place)));
            }
        }
    }
}

std::vector<const Line*> required_lines(const Text& text, bool only_unmatched) {
    std::vector<const Line*> lines;
    for (const Line& line : text.lines) {
        if (!line.is_optional && !(only_unmatched && line.is_matched)) {
            lines.push_back(&line);
        }
    }
    return lines;
}

std::optional<OutputPlace> first_mismatch(const std::vector<const Line*>& a,
                                          const std::vector<const Line*>& b) {
    const auto [in_a, in_b] = std::ranges::mismatch(a, b, {}, &Line::whole, &Line::whole);
    if (in_a == a.end() && in_b == b.end()) {
        return std::nullopt;
    }
    return place_of(in_a == a.end() ? nullptr : *in_a, in_b == b.end() ? nullptr : *in_b);
}

}  // namespace

double gap_between(double a, double b, double last_place) {
    if (!std::isfinite(a) || !std::isfinite(b)) {
        return INFINITY;
    }
    return std::max(0.0, std::abs(a - b) - last_place) / std::max({std::abs(a), std::abs(b), 1.0});
}

OutputComparison compare_texts(std::string a, std::string b, const Circumstances& circumstances,
                               const TextRules& rules) {
    OutputComparison result;
    if (a == b) {
        return result;
    }
    auto reading_b = std::async(
        std::launch::async, [&] { return std::make_unique<Text>(std::move(b), circumstances); });
    Text in_a(std::move(a), circumstances);
    const std::unique_ptr<Text> in_b = reading_b.get();
    match_equal_lines(in_a.lines, in_b->lines);
    match_equal_lines(in_b->lines, in_a.lines);
    if (rules.needs_the_same_lines) {
        auto place = first_mismatch(required_lines(in_a, true), required_lines(*in_b, true));
        if (!place && rules.needs_the_same_order) {
            place = first_mismatch(required_lines(in_a, false), required_lines(*in_b, false));
        }
        if (place) {
            result.note(std::move(*place));
        }
    }
    compare_numbers(in_a, *in_b, rules, result);
    return result;
}

}  // namespace twinrun
