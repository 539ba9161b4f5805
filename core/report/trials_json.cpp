// The parts of the JSON report that come from running the program again.

#include "core/report/json.h"
#include "core/report/json_fields.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

Json encode_value(const CallValue& value) {
    using Kind = CallValue::Kind;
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

Json encode_call(const Call& call) {
    Json arguments = Json::array();
    for (const auto& [name, is_keyword, is_list, values] : call.arguments) {
        const Json list = collect(values, encode_value);
        arguments.push_back(
            {{"name", name}, {"is_keyword", is_keyword}, {"value", is_list ? list : list.at(0)}});
    }
    return {{"op", call.op}, {"overload", call.overload}, {"arguments", arguments}};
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

/// Its finding is the report's first difference.
Json encode_search(const std::optional<CauseSearch>& search) {
    return search ? Json{{"outcome", name_of(search->outcome)},
                         {"trials", encode(search->trials)},
                         {"why_not", encode(search->why_not)}}
                  : Json();
}

Json encode_kernels(const Fix& fix) {
    Json kernels = Json::object();
    if (fix.is_portable()) {
        return {{"all", name_of(KernelMode::portable)}};
    }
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
    json.update(
        {{"summary", answer_on_rounding(rounding).headline}, {"not_judged", not_judged(rounding)}});
    return json;
}

}  // namespace

Json trial_fields(const Results& results) {
    const auto& fix = results.trials.fix;
    return {{"explanation",
             results.trials.explanation ? encode_explanation(*results.trials.explanation) : Json()},
            {"rounding", results.rounding ? encode_rounding(*results.rounding) : Json()},
            {"zoom", encode(results.trials.zoom)},
            {"cause_search", encode_search(results.trials.cause_search)},
            {"origin_values", encode(results.trials.origin_values)},
            {"repeats", encode_copies(results)},
            {"reference", encode_reference(results)},
            {"fixed", fix ? Json(fix->is_fixed) : Json()},
            {"kernels", fix ? encode_kernels(*fix) : Json()},
            {"fix", fix ? encode_fix(*fix) : Json()}};
}

StoredTrials trials_to_store(const Results& results) {
    const TrialResults& trials = results.trials;
    StoredTrials stored{
        .other_runs = {trials.fix ? dump(encode_fix(*trials.fix)) : "", trials.others},
        .closer_look =
            trials.zoom || trials.cause_search || trials.origin_values ? dump(encode(trials)) : "",
        .explanation = trials.explanation ? dump(encode_explanation(*trials.explanation)) : "",
        .kept_tensors = trials.kept_tensors,
        .replayed_inputs = trials.replayed_inputs};
    if (results.rounding) {
        stored.rounding = {dump(encode_rounding(*results.rounding)), results.rounding->floors};
    }
    return stored;
}

}  // namespace twinrun
