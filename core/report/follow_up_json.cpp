#include "core/base/collect.h"
#include "core/report/json.h"
#include "core/report/json_fields.h"
#include "core/report/rounding_sentences.h"
#include "core/report/spread.h"

namespace twinrun {
namespace {

using Kind = CallValue::Kind;

Json encode_value(const CallValue& value) {
    switch (value.kind) {
        case Kind::none:
            return {};
        case Kind::flag:
            return value.integer != 0;
        case Kind::integer:
            return value.integer;
        case Kind::text:
            return value.text;
        case Kind::real:
        case Kind::device:
            return {{value.kind == Kind::real ? "float" : "device", value.text}};
        case Kind::tensor:
            return {{"input", value.integer},
                    {"shape", value.shape},
                    {"strides", value.strides},
                    {"on_gpu", value.on_gpu}};
        default:
            return {{"unsupported", true}};
    }
}

CallValue decode_value(const Json& json) {
    if (json.is_boolean()) {
        return {Kind::flag, json.get<bool>() ? 1 : 0};
    }
    if (json.is_number_integer()) {
        return {Kind::integer, json};
    }
    if (json.is_string()) {
        return {.kind = Kind::text, .text = json};
    }
    if (json.contains("float") || json.contains("device")) {
        return {.kind = json.contains("float") ? Kind::real : Kind::device, .text = json.front()};
    }
    if (json.contains("input")) {
        return {Kind::tensor,     json.at("input"),   "",
                json.at("shape"), json.at("strides"), json.at("on_gpu")};
    }
    return {json.is_null() ? Kind::none : Kind::unsupported};
}

Json encode_call(const Call& call) {
    Json arguments = Json::array();
    for (const auto& [name, is_keyword, is_list, values] : call.arguments) {
        const Json list = collect(values, encode_value);
        arguments.push_back(
            {{"name", name}, {"is_keyword", is_keyword}, {"value", is_list ? list : list.at(0)}});
    }
    return {{"op", call.op}, {"overload", call.overload}, {"arguments", arguments}};
}

Call decode_call(const Json& json) {
    Call call{json.at("op"), json.at("overload")};
    for (const Json& argument : json.at("arguments")) {
        const Json& value = argument.at("value");
        call.arguments.push_back(
            {argument.at("name"), argument.at("is_keyword"), value.is_array()});
        for (const Json& item : value.is_array() ? value : Json::array({value})) {
            call.arguments.back().values.push_back(decode_value(item));
        }
    }
    return call;
}

Json encode_explanation(const Explanation& explanation) {
    Json json = encode(explanation);
    for (Json& replays : json["replays"]) {
        replays["emulated"] = replays["kernel"] == name_of(KernelMode::shuffled);
        if (replays["float64_errors"].empty()) {
            replays["float64_errors"] = nullptr;
        }
    }
    json["call"] = explanation.call ? encode_call(*explanation.call) : Json();
    return json;
}

Json encode_fix(const Fix& fix) {
    Json json = encode(fix);
    json.update({{"kernels_option", encode(fix.kernels())},
                 {"variables", fix.variables()},
                 {"edits", encode(fix.edits())}});
    return json;
}

Json encode_kernels(const Fix& fix) {
    Json kernels = Json::object();
    for (const std::string& op : fix.ops()) {
        kernels[op] = name_of(KernelMode::deterministic);
    }
    return kernels;
}

Json encode_copies(const Results& results) {
    const auto copies = copies_of(results);
    if (!copies) {
        return {};
    }
    return {{"copies", copies->count},
            {"diverged", copies->diverged},
            {"series", name_of(leading_series(results))},
            {"step", copies->last.step},
            {"lowest", copies->last.lowest},
            {"highest", copies->last.highest}};
}

Json encode_reference(const Results& results) {
    const OtherGrowth* const reference = find_other(results, OtherKind::reference);
    if (reference == nullptr) {
        return {};
    }
    const auto gap = last_gap(results, *reference);
    return {{"name", reference->label},
            {"series", name_of(leading_series(results))},
            {"step", gap ? Json(gap->step) : Json()},
            {"distance", gap ? Json(gap->distance) : Json()},
            {"final_loss", encode(final_loss_gaps(results))}};
}

Json encode_rounding(const RoundingReport& rounding) {
    Json json = encode(rounding);
    json.update({{"summary", rounding_headline(rounding)}, {"not_judged", not_judged(rounding)}});
    return json;
}

}  // namespace

Json follow_up_fields(const Results& results) {
    const auto& fix = results.fix;
    return {
        {"explanation", results.explanation ? encode_explanation(*results.explanation) : Json()},
        {"rounding", results.rounding ? encode_rounding(*results.rounding) : Json()},
        {"zoom", encode(results.closer_look.zoom)},
        {"origin_values", encode(results.closer_look.origin_values)},
        {"repeats", encode_copies(results)},
        {"reference", encode_reference(results)},
        {"fixed", fix ? Json(fix->is_fixed) : Json()},
        {"kernels", fix ? encode_kernels(*fix) : Json()},
        {"fix", fix ? encode_fix(*fix) : Json()}};
}

std::string to_json(const Explanation& explanation) {
    return dump(encode_explanation(explanation));
}

std::string to_json(const Fix& fix) {
    return dump(encode_fix(fix));
}

std::string to_json(const CloserLook& look) {
    return dump(encode(look));
}

StoredRounding to_stored(const RoundingReport& rounding) {
    return {dump(encode_rounding(rounding)), rounding.floors};
}

RoundingReport rounding_from(StoredRounding stored) try {
    RoundingReport rounding{.floors = std::move(stored.floors)};
    decode(parse_stored(stored.report_json), rounding);
    return rounding;
} catch (const Json::exception&) {
    throw Error(
        "The session's judgement of rounding is unreadable; `twinrun compare --allow rounding` "
        "makes a new one.");
}

Explanation explanation_from_json(const std::string& text) try {
    const Json json = parse_stored(text);
    Explanation explanation;
    decode(json, explanation);
    if (!json.at("call").is_null()) {
        explanation.call = decode_call(json.at("call"));
    }
    return explanation;
} catch (const Json::exception&) {
    throw Error("The session's stored explanation is unreadable; record it again.");
}

CloserLook closer_look_from_json(const std::string& text) try {
    CloserLook look;
    decode(parse_stored(text), look);
    return look;
} catch (const Json::exception&) {
    throw Error("The session's stored values are unreadable; record it again.");
}

Fix fix_from_json(const std::string& text) try {
    Fix fix;
    decode(parse_stored(text), fix);
    return fix;
} catch (const Json::exception&) {
    throw Error("The session's stored fix is unreadable; run `twinrun fix` again.");
}

}  // namespace twinrun
