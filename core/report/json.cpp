#include "core/report/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

namespace twinrun {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

template <class T>
Json value_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

template <class T>
std::optional<T> optional_at(const Json& object, const char* key) {
    return object.at(key).is_null() ? std::nullopt : std::optional(object.at(key).get<T>());
}

template <class Enum>
Enum enum_at(const Json& object, const char* key) {
    return parse_enum<Enum>(object.at(key).get<std::string>(), key);
}

/// JSON has no infinity: such a distance is written as null.
double distance_at(const Json& object, const char* key) {
    return optional_at<double>(object, key).value_or(std::numeric_limits<double>::infinity());
}

Json encode(const LayerDistance& layer) {
    return {{"name", layer.key.name.text()},
            {"role", name_of(layer.key.role)},
            {"measure", name_of(layer.distance.measure)},
            {"absolute", layer.distance.absolute},
            {"relative", layer.distance.relative}};
}

LayerDistance decode_layer(const Json& json) {
    return {{Symbol(json.at("name").get<std::string>()), enum_at<Role>(json, "role")},
            {enum_at<Measure>(json, "measure"), distance_at(json, "absolute"),
             distance_at(json, "relative")}};
}

Json encode(const Origin& origin) {
    return {{"step", origin.step},
            {"phase", name_of(origin.phase)},
            {"op", text_or_null(origin.op)},
            {"module", text_or_null(origin.module)},
            {"source", text_or_null(origin.source)},
            {"called_from", text_or_null(origin.caller)},
            {"rank", origin.rank == no_rank ? Json() : Json(origin.rank)},
            {"cause", name_of(origin.cause)},
            {"evidence", origin.evidence},
            {"advice", origin.advice},
            {"contested_cells",
             origin.cause == Cause::write_race ? Json(origin.contested_cells) : Json()}};
}

Origin decode_origin(const Json& json) {
    const auto text = [&](const char* key) {
        return optional_at<std::string>(json, key).value_or("");
    };
    return {json.at("step"),
            enum_at<Phase>(json, "phase"),
            text("op"),
            text("module"),
            text("source"),
            enum_at<Cause>(json, "cause"),
            text("evidence"),
            text("advice"),
            optional_at<std::int64_t>(json, "contested_cells").value_or(0),
            text("called_from"),
            optional_at<Rank>(json, "rank").value_or(no_rank)};
}

Json encode(const std::optional<LossDifference>& loss) {
    if (!loss) {
        return {};
    }
    return {{"step", loss->step}, {"abs", loss->absolute}, {"ulps", value_or_null(loss->ulps)}};
}

std::optional<LossDifference> decode_loss(const Json& json) {
    if (json.is_null()) {
        return std::nullopt;
    }
    return LossDifference{json.at("step"), distance_at(json, "abs"),
                          optional_at<std::uint64_t>(json, "ulps")};
}

Json encode(const SettingDifference& setting) {
    return {{"name", setting.name},
            {"a", value_or_null(setting.a)},
            {"b", value_or_null(setting.b)},
            {"picks_kernels", setting.picks_kernels}};
}

SettingDifference decode_setting(const Json& json) {
    return {json.at("name"), optional_at<std::string>(json, "a"),
            optional_at<std::string>(json, "b"), json.at("picks_kernels")};
}

Json encode(const RunOverview& run) {
    Json settings = Json::object();
    for (const Setting& setting : run.info.settings) {
        settings[setting.name] = setting.value;
    }
    return {{"command", run.info.command},
            {"steps", run.steps},
            {"ending", name_of(run.end.ending)},
            {"message", text_or_null(run.end.message)},
            {"schedule_seed", run.info.schedule_seed},
            {"ranks", run.info.ranks.empty() ? Json() : Json(run.info.ranks)},
            {"settings", settings}};
}

template <class T>
Json encode_all(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items) {
        array.push_back(encode(item));
    }
    return array;
}

template <class T>
std::vector<T> decode_all(const Json& array, T (*decode)(const Json&)) {
    std::vector<T> items;
    for (const Json& item : array) {
        items.push_back(decode(item));
    }
    return items;
}

}  // namespace

std::string to_json(const Results& results, const std::string& session) {
    const Report report = results.report.value_or(
        Report{.emulated = results.emulated(), .interrupted = results.interrupted()});
    const Json json{
        {"verdict", results.report ? Json(name_of(report.verdict)) : Json()},
        {"emulated", report.emulated},
        {"interrupted", report.interrupted},
        {"steps_compared", report.steps_compared},
        {"step_offset", report.step_offset},
        {"ops_compared", report.ops_compared},
        {"tensors_compared", report.tensors_compared},
        {"first_difference", report.origins.empty() ? Json() : encode(report.origins.front())},
        {"first_loss_difference", encode(report.first_loss_difference)},
        {"largest_loss_difference", encode(report.largest_loss_difference)},
        {"origins", encode_all(report.origins)},
        {"harmless", encode_all(report.harmless)},
        {"environment_differences", encode_all(report.environment_differences)},
        {"not_observed", report.not_observed},
        {"layers_step", report.layers.empty() ? Json() : Json(report.layers_step)},
        {"layers", encode_all(report.layers)},
        {"runs", encode_all(results.runs)},
        {"session", text_or_null(session)}};
    // Paths and a run's last output need not be valid UTF-8.
    return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

Report report_from_json(const std::string& json) try {
    const Json report = Json::parse(json);
    return {
        .verdict = enum_at<Verdict>(report, "verdict"),
        .emulated = report.at("emulated"),
        .interrupted = report.at("interrupted"),
        .steps_compared = report.at("steps_compared"),
        .ops_compared = report.at("ops_compared"),
        .tensors_compared = report.at("tensors_compared"),
        .origins = decode_all(report.at("origins"), decode_origin),
        .harmless = decode_all(report.at("harmless"), decode_origin),
        .first_loss_difference = decode_loss(report.at("first_loss_difference")),
        .largest_loss_difference = decode_loss(report.at("largest_loss_difference")),
        .environment_differences = decode_all(report.at("environment_differences"), decode_setting),
        .not_observed = report.at("not_observed").get<std::vector<std::string>>(),
        .layers = decode_all(report.at("layers"), decode_layer),
        .layers_step = optional_at<StepIndex>(report, "layers_step").value_or(0),
        .step_offset = report.at("step_offset")};
} catch (const Json::exception&) {
    throw Error("The session's stored report is unreadable; `twinrun compare` makes a new one.");
}

}  // namespace twinrun
