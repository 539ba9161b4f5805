#include "core/report/json.h"

#include "core/report/json_fields.h"
#include "core/report/spread.h"

namespace twinrun {
namespace {

Json encode_layer(const LayerDistance& layer) {
    return {{"name", layer.key.name.text()},
            {"role", name_of(layer.key.role)},
            {"measure", name_of(layer.distance.measure)},
            {"absolute", layer.distance.absolute},
            {"relative", layer.distance.relative}};
}

LayerDistance decode_layer(const Json& json) {
    return {{LayerName(Symbol(json.at("name").get<std::string>())), enum_at<Role>(json, "role")},
            {enum_at<Measure>(json, "measure"), distance_in(json.at("absolute")),
             distance_in(json.at("relative"))}};
}

Json encode_loss(const std::optional<LossDifference>& loss) {
    if (!loss) {
        return {};
    }
    return {{"step", loss->step}, {"abs", loss->absolute}, {"ulps", value_or_null(loss->ulps)}};
}

std::optional<LossDifference> decode_loss(const Json& json) {
    if (json.is_null()) {
        return std::nullopt;
    }
    return LossDifference{json.at("step"), distance_in(json.at("abs")),
                          optional_at<std::uint64_t>(json, "ulps")};
}

Json encode_setting(const SettingDifference& setting) {
    return {{"name", setting.name},
            {"a", value_or_null(setting.a)},
            {"b", value_or_null(setting.b)},
            {"picks_kernels", setting.picks_kernels}};
}

SettingDifference decode_setting(const Json& json) {
    return {json.at("name"), optional_at<std::string>(json, "a"),
            optional_at<std::string>(json, "b"), json.at("picks_kernels")};
}

Json encode_run(const RunOverview& run) {
    Json settings = Json::object();
    for (const Setting& setting : run.info.settings) {
        settings[setting.name] = setting.value;
    }
    return {{"command", run.info.command},
            {"steps", run.steps},
            {"ending", name_of(run.end.ending)},
            {"message", text_or_null(run.end.message)},
            {"schedule_seed",
             run.info.kind == RunKind::recording ? Json(run.info.schedule_seed) : Json()},
            {"ranks", run.info.ranks.empty() ? Json() : Json(run.info.ranks)},
            {"settings", settings}};
}

Json encode_series(const SeriesComparison& series) {
    return {{"a", text_or_null(series.name_a)},
            {"b", text_or_null(series.name_b)},
            {"left_out", text_or_null(series.left_out)},
            {"steps_compared", series.steps_compared},
            {"first_difference", encode_loss(series.first_difference)},
            {"largest_difference", encode_loss(series.largest_difference)}};
}

SeriesComparison decode_series(const Json& json) {
    return {text_at(json, "a"),
            text_at(json, "b"),
            text_at(json, "left_out"),
            json.at("steps_compared"),
            decode_loss(json.at("first_difference")),
            decode_loss(json.at("largest_difference"))};
}

Json encode_logs(const std::optional<LogReport>& logs) {
    if (!logs) {
        return {};
    }
    return {{"precision", logs->precision},
            {"last_equal_step", value_or_null(logs->last_equal_step)},
            {"series", encode_all(logs->series, encode_series)}};
}

std::optional<LogReport> decode_logs(const Json& json) {
    if (json.is_null()) {
        return std::nullopt;
    }
    return LogReport{decode_all(json.at("series"), decode_series), json.at("precision"),
                     optional_at<StepIndex>(json, "last_equal_step")};
}

Json encode_flip(const std::optional<Flip>& flip) {
    if (!flip) {
        return {};
    }
    return {{"step", flip->step},
            {"kind", flip->is_pooling ? "max-pool" : "relu"},
            {"op", flip->op},
            {"module", text_or_null(flip->module)},
            {"source", text_or_null(flip->source)}};
}

std::optional<Flip> decode_flip(const Json& json) {
    if (json.is_null()) {
        return std::nullopt;
    }
    return Flip{json.at("step"), json.at("op"), text_at(json, "module"), text_at(json, "source"),
                json.at("kind") == "max-pool"};
}

Json encode_crossing(const Crossing& crossing) {
    return {{"power", crossing.power}, {"step", crossing.step}};
}

Json encode_growth(const Results& results) {
    const auto story = story_of(results);
    if (!story) {
        return {};
    }
    Json rate;
    if (story->rate) {
        rate = {{"factor_per_step", story->rate->factor_per_step},
                {"first_step", story->rate->steps.first},
                {"last_step", story->rate->steps.last},
                {"r_squared", story->rate->r_squared}};
    }
    return {{"series", name_of(leading_series(results))},
            {"crossings", encode_all(story->crossings, encode_crossing)},
            {"rate", rate}};
}

Json comparison_fields(const Results& results) {
    const Report report = results.report.value_or(Report{.interrupted = results.interrupted()});
    Json origins = encode_all(report.origins, encode_origin);
    if (results.kind() != RunKind::recording) {
        for (Json& origin : origins) {
            origin["phase"] = nullptr;
        }
    }
    return {
        {"verdict", results.report ? Json(name_of(report.verdict)) : Json()},
        {"kind", name_of(results.kind())},
        {"emulated", report.emulated || results.emulated()},
        {"interrupted", report.interrupted},
        {"steps_compared", report.steps_compared},
        {"step_offset", report.step_offset},
        {"ops_compared", results.kind() == RunKind::recording ? Json(report.ops_compared) : Json()},
        {"tensors_compared", report.logs ? Json() : Json(report.tensors_compared)},
        {"first_difference", origins.empty() ? Json() : origins.front()},
        {"first_loss_difference", encode_loss(report.first_loss_difference)},
        {"largest_loss_difference", encode_loss(report.largest_loss_difference)},
        {"first_flip", encode_flip(report.first_flip)},
        {"growth", encode_growth(results)},
        {"origins", origins},
        {"harmless", encode_all(report.harmless, encode_origin)},
        {"environment_differences", encode_all(report.environment_differences, encode_setting)},
        {"not_observed", report.not_observed},
        {"layers_step", report.layers.empty() ? Json() : Json(report.layers_step)},
        {"layers", encode_all(report.layers, encode_layer)},
        {"logs", encode_logs(report.logs)},
        {"runs", encode_all(results.runs, encode_run)}};
}

}  // namespace

Json encode_origin(const Origin& origin) {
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
             origin.cause == Cause::write_race ? Json(origin.contested_cells) : Json()},
            {"switch", text_or_null(origin.kernel_switch)}};
}

Origin decode_origin(const Json& json) {
    return {json.at("step"),
            json.at("phase").is_null() ? Phase::setup : enum_at<Phase>(json, "phase"),
            text_at(json, "op"),
            text_at(json, "module"),
            text_at(json, "source"),
            enum_at<Cause>(json, "cause"),
            text_at(json, "evidence"),
            text_at(json, "advice"),
            optional_at<std::int64_t>(json, "contested_cells").value_or(0),
            text_at(json, "called_from"),
            optional_at<Rank>(json, "rank").value_or(no_rank),
            text_at(json, "switch")};
}

std::string to_json(const Results& results, const std::string& session) {
    Json json = comparison_fields(results);
    json.update(follow_up_fields(results));
    json["session"] = text_or_null(session);
    return dump(json);
}

std::string comparison_to_json(const Results& results) {
    return dump(comparison_fields(results));
}

Report report_from_json(const std::string& json) try {
    const Json report = parse_stored(json);
    return {
        .verdict = enum_at<Verdict>(report, "verdict"),
        .emulated = report.at("emulated"),
        .interrupted = report.at("interrupted"),
        .steps_compared = report.at("steps_compared"),
        .ops_compared = optional_at<std::int64_t>(report, "ops_compared").value_or(0),
        .tensors_compared = optional_at<std::int64_t>(report, "tensors_compared").value_or(0),
        .origins = decode_all(report.at("origins"), decode_origin),
        .harmless = decode_all(report.at("harmless"), decode_origin),
        .first_loss_difference = decode_loss(report.at("first_loss_difference")),
        .largest_loss_difference = decode_loss(report.at("largest_loss_difference")),
        .environment_differences = decode_all(report.at("environment_differences"), decode_setting),
        .not_observed = report.at("not_observed").get<std::vector<std::string>>(),
        .layers = decode_all(report.at("layers"), decode_layer),
        .layers_step = optional_at<StepIndex>(report, "layers_step").value_or(0),
        .step_offset = report.at("step_offset"),
        .first_flip = decode_flip(report.at("first_flip")),
        .logs = decode_logs(report.at("logs"))};
} catch (const Json::exception&) {
    throw Error("The session's stored report is unreadable; `twinrun compare` makes a new one.");
}

}  // namespace twinrun
