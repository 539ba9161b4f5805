#include "core/outputs/circumstances.h"

#include <re2/re2.h>

#include <chrono>
#include <cmath>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/logs/compare/series_traits.h"
#include "core/outputs/printed_line.h"

namespace twinrun {
namespace {

constexpr const char* date = R"((?:19|20)\d\d(?:-[01]\d-|/[01]\d/|\.[01]\d\.|_[01]\d_)[0-3]\d)";
constexpr const char* month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";

/// Matches any of the patterns, unless it begins in the middle of a number. Group 1 is the
/// character before it.
std::string any_of_patterns(const std::vector<std::string>& patterns) {
    return R"((^|[^\d.])(?:)" + join(patterns, "|") + ")";
}

void blank_matches(std::string& text, const RE2& pattern) {
    RE2::GlobalReplace(&text, pattern, std::string("\\1") + blank);
}

const RE2& moments() {
    static const RE2 pattern(
        any_of_patterns(
            {std::string(date) +
                 R"([T _/,-]+[0-2]\d[-:._]?[0-5]\d(?:[-:._]?[0-5]\d(?:[.,]\d+|[-_]\d{6}\b)?)?)",
             R"((?:20)?\d\d[01]\d[0-3]\d[-_T][0-2]\d[-_]?[0-5]\d(?:[-_]?[0-5]\d)?)",
             R"(20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d)",
             std::string(R"((?:[A-Z][a-z]{2},? )?)") + month +
                 R"([a-z]* *[0-3]?\d(?:,? 20\d\d)?[ _,]+[0-2]\d[-:][0-5]\d[-:][0-5]\d)",
             R"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", R"(\bat 0x[0-9a-f]{6,})",
             R"(\btmp[a-z0-9_]{8}\b)", R"(\btmp\.[A-Za-z0-9]{10}\b)"}),
        RE2::Latin1);
    return pattern;
}

/// Calls `visit` with where each run of letters, digits and `signs` starts, and with that run.
void for_each_part(std::string_view text, const auto& visit, std::string_view signs = "") {
    const auto belongs = [signs](char each) {
        return is_digit(each) || is_letter(each) || signs.find(each) != std::string_view::npos;
    };
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::size_t start = at;
        while (at < text.size() && belongs(text[at])) {
            ++at;
        }
        if (at > start) {
            visit(start, text.substr(start, at - start));
        }
    }
}

/// Puts a blank in place of each part for which `is_blanked(part, start)` holds.
std::string with_parts_blanked(const std::string& text, std::string_view signs,
                               const auto& is_blanked) {
    std::string rest;
    std::size_t copied = 0;
    for_each_part(
        text,
        [&](std::size_t start, std::string_view part) {
            if (is_blanked(part, start)) {
                rest.append(text, copied, start - copied).push_back(blank);
                copied = start + part.size();
            }
        },
        signs);
    return rest.append(text, copied);
}

/// Adds the parts that only one of the two texts has.
void add_differing_parts(const std::string& a, const std::string& b,
                         std::set<std::string, std::less<>>& differing) {
    std::array<std::set<std::string>, 2> parts;
    for_each_part(a, [&](std::size_t /*start*/, std::string_view part) { parts[0].emplace(part); });
    for_each_part(b, [&](std::size_t /*start*/, std::string_view part) { parts[1].emplace(part); });
    std::ranges::set_symmetric_difference(parts[0], parts[1],
                                          std::inserter(differing, differing.end()));
}

/// "step" for "log.3.step", and "lr" for "groups/lr/0".
std::string last_name_in(const std::string& key) {
    const std::size_t end = key.find_last_not_of("0123456789./");
    const std::size_t start = end == std::string::npos ? end : key.find_last_of("./", end);
    return key.substr(start + 1, end - start);
}

/// As "output_dir" and "best_model_path" do, and "data_dir" and "pretrained_path" do not.
bool names_where_it_was_written(const Words& words) {
    if (words.empty() || has_one_of(words, {"resume", "pretrained", "init", "load", "data"})) {
        return false;
    }
    const bool is_a_folder = is_one_of(words.back(), {"dir", "directory", "folder", "root"});
    const bool is_a_place = is_a_folder || is_one_of(words.back(), {"path", "file", "checkpoint"});
    return is_one_of(words.back(), {"out", "output", "outdir", "savedir", "logdir", "workdir",
                                    "dirpath", "cwd"}) ||
           (is_a_place &&
            has_one_of(words, {"out", "output", "save", "log", "logs", "logging", "work", "run",
                               "exp", "experiment", "result", "results", "best", "last"})) ||
           (is_a_folder && has_one_of(words, {"checkpoint", "ckpt"}));
}

/// As "date" and "saved_at" do, and "cutoff_date" does not.
bool names_when_it_was_written(const Words& words) {
    return has_one_of(words, {"created", "saved", "written", "timestamp"}) ||
           (words.size() == 1 && is_one_of(words.front(), {"date", "time", "datetime"}));
}

/// People type settings with few digits, and clocks give many.
bool has_many_digits(const std::string& number) {
    const std::size_t first = number.find_first_of("123456789");
    return has_text(number, ".") && first != std::string::npos &&
           std::ranges::count_if(number.substr(first, number.find('e') - first), is_digit) >= 5;
}

bool is_plainly_measured(const std::string& name, const std::string& number) {
    const Words words = words_of(name);
    const bool is_whole = !has_text(number, ".");
    const bool is_measured = is_measurement(name, is_whole);
    return names_rate(name) || has_one_of(words, {"runtime", "elapsed", "took", "pid"}) ||
           (is_measured && has_many_digits(number)) ||
           ((is_measured || names_when_it_was_written(words)) &&
            is_clock_reading(parse_number<double>(number).value_or(0), false));
}

}  // namespace

void Circumstances::add_names(const std::string& a, const std::string& b) {
    add_differing_parts(a, b, name_parts_);
    constexpr std::size_t shortest_telling_name = 6;
    if (std::min(a.size(), b.size()) >= shortest_telling_name) {
        names_.insert({a, b});
    }
}

void Circumstances::add_commands(const std::string& a, const std::string& b) {
    add_differing_parts(a, b, own_words_);
}

std::string Circumstances::without_names_and_moments(std::string text) const {
    if (!names_.empty()) {
        text = with_parts_blanked(
            text, "-_.",
            [this](std::string_view name, std::size_t /*start*/) { return names_.contains(name); });
    }
    blank_matches(text, moments());
    if (name_parts_.empty() && own_words_.empty()) {
        return text;
    }
    return with_parts_blanked(text, "", [&](std::string_view part, std::size_t start) {
        const std::size_t end = start + part.size();
        const std::string around{character_at(text, start - 1), character_at(text, end)};
        const bool is_in_a_fraction =
            is_digit(part.front()) &&
            ((around[0] == '.' && is_digit(character_at(text, start - 2))) ||
             (around[1] == '.' && is_digit(character_at(text, end + 1))));
        // A short part, such as the 3 of "version_3", may be anything where it stands alone.
        const bool is_in_a_name =
            part.size() >= 4 || around.find_first_of("/_") != std::string::npos;
        return !is_in_a_fraction &&
               (own_words_.contains(part) || (is_in_a_name && name_parts_.contains(part)));
    });
}

bool Circumstances::is_option(const std::string& key) const {
    return std::ranges::any_of(words_of(last_name_in(key)), [this](const std::string& word) {
        return own_words_.contains(word);
    });
}

bool Circumstances::explain(const std::string& key, const std::string& a,
                            const std::string& b) const {
    const std::string name = last_name_in(key);
    const Words words = words_of(name);
    const auto is_path = [](const std::string& text) { return has_text(text, "/"); };
    // A folder may be named after a setting, as "runs/relu" is. That setting still counts.
    Circumstances without_folders;
    without_folders.own_words_ = own_words_;
    const bool may_name_a_folder =
        have_one_setup_ || (is_path(a) && is_path(b)) || names_where_it_was_written(words);
    const Circumstances& known = may_name_a_folder ? *this : without_folders;
    if (is_option(key) ||
        known.without_names_and_moments(a) == known.without_names_and_moments(b)) {
        return true;
    }
    if (have_one_setup_) {
        const auto line_for = [&](const std::string& value) {
            return read_line(join(words_of(key), "_") + ": " + value, *this).whole();
        };
        return line_for(a) == line_for(b);
    }
    if (parse_number<double>(a) && parse_number<double>(b)) {
        return is_plainly_measured(name, a) && is_plainly_measured(name, b);
    }
    if (names_when_it_was_written(words)) {
        return read_line(a, *this).whole() == read_line(b, *this).whole();
    }
    return (names_where_it_was_written(words) && is_path(a) && is_path(b)) ||
           (!words.empty() && words.front() == "run" && has_one_of(words, {"name", "id"})) ||
           (name_parts_.contains(a) && name_parts_.contains(b) &&
            names_where_it_was_written(words));
}

void blank_log_stamps(std::string& line) {
    static const std::string clock = R"(\d+:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?\b)";
    static const RE2 stamps(
        any_of_patterns(
            {R"([IWEF][01]\d[0-3]\d )" + clock + R"( +\d+)", date, R"([0-3]?\d/[0-3]?\d/20\d\d)",
             R"((?:[01]\d[-/][0-3]\d |\d+ days?, )?)" + clock + "(?: [AP]M)?", R"(/tmp/[^/\s]+)",
             R"(\b(?i:run|experiment|job)(?:[ _-]?(?i:id|name))?["':= _-]+[\w-]*[\d-][\w-]*)"}),
        RE2::Latin1);
    // As in "12:00:01 INFO [4321] …". A number that ends the line is what the line is about.
    static const RE2 process(R"(^(\W*\x1a(?:[^\w\x1a]|[A-Z]{4,8})+)\d{3,7}([\]):| ]+\S))",
                             RE2::Latin1);
    blank_matches(line, stamps);
    if (has_text(line, std::string_view(&blank, 1))) {
        RE2::Replace(&line, process, std::string("\\1") + blank + "\\2");
    }
}

bool is_measurement(const std::string& label, bool is_whole) {
    const auto reason = circumstance_named(label);
    if (reason == LeftOut::machine) {  // "gpu" also stands before what was computed on one.
        return circumstance_named(words_of(label).back()).has_value();
    }
    return reason && (reason != LeftOut::identifier || is_whole);
}

bool is_clock_reading(double number, bool is_whole) {
    using namespace std::chrono;
    const double now = duration<double>(system_clock::now().time_since_epoch()).count();
    constexpr double day = 86'400;
    // A checksum may be any whole number, so those must be close to the present.
    return std::ranges::any_of(std::array{1.0, 1e3, 1e6, 1e9}, [&](double parts) {
        const double seconds = number / parts;
        return seconds > (is_whole ? now - day : 1.2e9) && seconds < now + day;
    });
}

}  // namespace twinrun
