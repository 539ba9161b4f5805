#include "core/outputs/file_comparison.h"

#include <nlohmann/json.hpp>

#include "core/base/characters.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/logs/compare/log_comparison.h"
#include "core/logs/read_logs.h"

namespace twinrun {
namespace {

using Json = nlohmann::json;

/// A larger file is compared by its bytes alone.
constexpr std::uint64_t largest_text = std::uint64_t{256} << 20;

OutputComparison differing_at(OutputPlace place) {
    OutputComparison result;
    result.note(std::move(place));
    return result;
}

/// Each value under its path, as in "/log/0/loss". Empty unless the text is one list or object.
std::optional<Json> values_in_json(const std::string& text) {
    constexpr int deepest = 64;  // Flattening recurses.
    bool is_too_deep = false;
    const auto keeps = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        is_too_deep |= depth > deepest;
        return depth <= deepest;
    };
    const Json json = Json::parse(text, keeps, false);
    return json.is_structured() && !is_too_deep ? std::optional(json.flatten()) : std::nullopt;
}

void compare_json_values(const std::string& key, const Json& a, const Json& b,
                         const Circumstances& circumstances, OutputComparison& result) {
    const auto text_of = [](const Json& value) {
        return value.is_string() ? value.get<std::string>() : value.dump();
    };
    if (a == b || circumstances.explain(key, text_of(a), text_of(b))) {
        return;
    }
    const OutputPlace place{key, a.dump(), b.dump()};
    result.note(place);
    // A setting such as 0.1 has few digits, and rounding says nothing about it.
    if (a.is_number_float() && b.is_number_float() && place.a.size() + place.b.size() > 10) {
        result.note_gap(place, gap_between(a, b));
    }
}

OutputComparison compare_json(const Json& a, const Json& b, const Circumstances& circumstances,
                              bool needs_the_same_keys) {
    OutputComparison result;
    for (const auto& [path, value] : a.items()) {
        const std::string key = path.substr(std::min<std::size_t>(path.size(), 1));
        if (b.contains(path)) {
            compare_json_values(key, value, b.at(path), circumstances, result);
        } else if (needs_the_same_keys) {
            result.note({.where = key, .a = value.dump(), .only_in = Side::a});
        }
    }
    for (const auto& [path, value] : b.items()) {
        if (needs_the_same_keys && !a.contains(path)) {
            result.note({.where = path.substr(std::min<std::size_t>(path.size(), 1)),
                         .b = value.dump(),
                         .only_in = Side::b});
        }
    }
    return result;
}

/// For lines such as "output_dir: runs/a", where a number that is named like a time may be a
/// setting.
OutputComparison compare_settings(const std::string& a, const std::string& b,
                                  const Circumstances& circumstances) {
    const std::vector<std::string> of_a = split(a, '\n');
    const std::vector<std::string> of_b = split(b, '\n');
    const auto are_alike = [&](const std::string& in_a, const std::string& in_b) {
        const std::size_t sign = in_a.find_first_of(":=");
        const auto value_in = [sign](const std::string& line) {
            const std::size_t start =
                std::min(line.find_first_not_of(" \"'", sign + 1), line.size());
            return line.substr(start, line.find_last_not_of(" \"',\r") + 1 - start);
        };
        return in_a == in_b || circumstances.explain("", in_a, in_b) ||
               (sign != std::string::npos && in_b.starts_with(in_a.substr(0, sign + 1)) &&
                circumstances.explain(in_a.substr(0, sign), value_in(in_a), value_in(in_b)));
    };
    const auto [in_a, in_b] = std::ranges::mismatch(of_a, of_b, are_alike);
    if (in_a == of_a.end() && in_b == of_b.end()) {
        return {};
    }
    return differing_at({"line " + std::to_string(in_a - of_a.begin() + 1),
                         in_a == of_a.end() ? "" : *in_a, in_b == of_b.end() ? "" : *in_b});
}

OutputComparison compare_event_files(const PathPair& files) {
    std::array<std::vector<RunOverview>, 2> logs;
    for (const std::size_t run : {0, 1}) {
        try {
            logs[run] = read_logs(files[run]);
        } catch (const Error&) {
            logs[run].clear();  // It has no scalars.
        }
    }
    if (logs[0].size() != logs[1].size()) {
        return differing_at({});
    }
    for (std::size_t part = 0; part < logs[0].size(); ++part) {
        const Report report = compare_logs(logs[0][part], logs[1][part], {}).report;
        if (!report.origins.empty()) {
            const Finding& first = report.origins.front();
            return differing_at({first.evidence.series + " at step " + std::to_string(first.step)});
        }
    }
    return {};
}

}  // namespace

bool have_equal_bytes(const PathPair& files) {
    const InputFile a(files[0]);
    const InputFile b(files[1]);
    std::array<std::vector<std::byte>, 2> chunks;
    for (std::uint64_t offset = 0;
         a.size() == b.size() && offset < a.size() && chunks[0] == chunks[1];
         offset += chunks[0].size()) {
        chunks[0].resize(std::min<std::uint64_t>(a.size() - offset, 1 << 18));
        chunks[1].resize(chunks[0].size());
        a.read(offset, chunks[0]);
        b.read(offset, chunks[1]);
    }
    return a.size() == b.size() && chunks[0] == chunks[1];
}

OutputComparison compare_plain_files(const PathPair& files, const Circumstances& circumstances,
                                     const FileRules& rules) {
    if (has_text(files[0].filename().string(), ".tfevents")) {
        return compare_event_files(files);
    }
    if (std::max(file_size(files[0]), file_size(files[1])) > largest_text) {
        return differing_at({});
    }
    std::string a = read_log_bytes(files[0]);
    std::string b = read_log_bytes(files[1]);
    if (rules.may_be_appended_to && b.starts_with(a)) {
        b.erase(0, a.size());
    }
    if (a.find('\0') != std::string::npos || b.find('\0') != std::string::npos) {
        // A PDF, for one, says when it was made.
        const Circumstances of_any_file;
        return of_any_file.without_names_and_moments(a) == of_any_file.without_names_and_moments(b)
                   ? OutputComparison()
                   : differing_at({});
    }
    if (const auto in_a = values_in_json(a), in_b = values_in_json(b); in_a && in_b) {
        return compare_json(*in_a, *in_b, circumstances, rules.text.needs_the_same_lines);
    }
    return rules.is_a_log ? compare_texts(std::move(a), std::move(b), circumstances, rules.text)
                          : compare_settings(a, b, circumstances);
}

}  // namespace twinrun
