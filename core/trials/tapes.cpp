#include "core/trials/tapes.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <ranges>
#include <set>

#include "core/base/text.h"
#include "core/secrets/secrets.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

TapedInput described_by(const nlohmann::json& json) {
    const auto text = [](const nlohmann::json& value) {
        return mask_secrets(value.get<std::string>());
    };
    TapedInput input{.key = json.at("key"),
                     .about = {.symptom = parse_enum<Symptom>(text(json.at("kind")), "input"),
                               .call = text(json.at("call")),
                               .subject = text(json.at("generator")),
                               .line = text(json.at("line")),
                               .source = text(json.at("source")),
                               .seed_by = text(json.at("seed_by"))},
                     .first_value = text(json.at("shown"))};
    for (const auto& call : json.at("calls")) {
        input.about.calls.push_back({text(call.at(0)), text(call.at(1))});
    }
    for (const auto& line : json.at("text")) {
        input.source.source_places.push_back(text(line.at(0)));
        input.source.source_texts.push_back(text(line.at(1)));
    }
    return input;
}

std::string key_and_kind(const TapedInput& input) {
    return input.key + '\t' + name_of(input.about.symptom);
}

}  // namespace

Tapes::Tapes(fs::path folder_of_tapes, StepIndex last_step) : folder(std::move(folder_of_tapes)) {
    std::error_code ignored;
    const std::set<fs::path> files(fs::directory_iterator(folder, ignored), {});
    std::map<std::string, std::uint64_t> digests;
    std::set<std::string> described;
    for (const fs::path& path : files) {
        std::ifstream file(path);
        // A line without its end was cut short when its process was killed.
        for (std::string line; std::getline(file, line) && !file.eof();) {
            if (const auto words = split(line, '\t'); words.size() == 5 && line.front() != '{') {
                if (parse_number<StepIndex>(words[2]) <= last_step) {
                    std::uint64_t& digest = digests[words[0] + '\t' + words[1]];
                    digest = std::hash<std::string>()(std::to_string(digest) + words[4]);
                }
            } else if (const auto json = nlohmann::json::parse(line, nullptr, false);
                       json.is_object()) {
                if (TapedInput input = described_by(json);
                    described.insert(key_and_kind(input)).second) {
                    inputs.push_back(std::move(input));
                }
            }
        }
    }
    for (TapedInput& input : inputs) {
        input.digest = digests[key_and_kind(input)];
    }
}

std::vector<TapedInput> differing_inputs(const Tapes& a, const Tapes& b) {
    std::map<std::string, const TapedInput*> in_a;
    for (const TapedInput& input : a.inputs) {
        in_a[key_and_kind(input)] = &input;
    }
    std::vector<TapedInput> differing;
    // Of one line's kinds, the last is the one that the user knows: an unseeded generator is
    // described after the entropy that it has taken.
    for (const TapedInput& input : b.inputs | std::views::reverse) {
        const TapedInput* const twin = in_a[key_and_kind(input)];
        if (twin != nullptr && twin->digest != 0 && input.digest != 0 &&
            twin->digest != input.digest &&
            std::ranges::count(differing, input.key, &TapedInput::key) == 0) {
            differing.push_back(input);
            if (twin->first_value != input.first_value) {
                differing.back().about.values = {
                    {input.about.call, twin->first_value, input.first_value}};
            }
        }
    }
    return differing;
}

}  // namespace twinrun
