#include "core/report/json.h"
#include "core/report/json_fields.h"
#include "core/report/spread.h"

namespace twinrun {
namespace {

Json encode_replays(const Replays& replays) {
    return {{"run", run_label(replays.run)},
            {"kernel", name_of(replays.kernel)},
            {"emulated", replays.kernel == KernelMode::shuffled},
            {"count", replays.count},
            {"distinct_results", replays.distinct_results},
            {"elements", replays.elements},
            {"differing_elements", replays.differing_elements},
            {"largest_abs", replays.largest_absolute},
            {"largest_ulps", replays.largest_ulps},
            {"contested_cells", replays.contested_cells},
            {"float64_errors", replays.errors.empty() ? Json() : Json(replays.errors)}};
}

Replays decode_replays(const Json& json) {
    return {json.at("run") == run_label(0) ? 0U : 1U,
            enum_at<KernelMode>(json, "kernel"),
            json.at("count"),
            json.at("distinct_results"),
            json.at("elements"),
            json.at("differing_elements"),
            json.at("largest_abs"),
            json.at("largest_ulps"),
            json.at("contested_cells"),
            decode_all(json.at("float64_errors"), distance_in)};
}

Json encode_explanation(const Explanation& explanation) {
    return {{"why_not", text_or_null(explanation.why_not)},
            {"replays", encode_all(explanation.replays, encode_replays)},
            {"has_inputs", explanation.has_inputs},
            {"call", explanation.call.empty() ? Json() : parse_stored(explanation.call)}};
}

Json encode_attempt(const Attempt& attempt) {
    return {{"origin", encode_origin(attempt.origin)},
            {"op", text_or_null(attempt.remedy.op)},
            {"variables", attempt.remedy.variables},
            {"worked", attempt.worked}};
}

Attempt decode_attempt(const Json& json) {
    return {decode_origin(json.at("origin")),
            {text_at(json, "op"), json.at("variables").get<std::map<std::string, std::string>>()},
            json.at("worked")};
}

Json encode_fix(const Fix& fix) {
    Json cost;
    if (fix.cost) {
        cost = {{"stock_seconds", fix.cost->stock_seconds},
                {"fixed_seconds", fix.cost->fixed_seconds},
                {"steps", fix.cost->steps},
                {"noise", fix.cost->noise}};
    }
    return {{"fixed", fix.is_fixed},
            {"kernels_option", text_or_null(fix.kernels())},
            {"kernels_for_training", text_or_null(fix.kernels_for_training)},
            {"cut_short", fix.was_cut_short},
            {"variables", fix.variables()},
            {"identical_pairs", fix.identical_pairs},
            {"emulated", fix.was_emulated},
            {"step_time", cost},
            {"attempts", encode_all(fix.attempts, encode_attempt)}};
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
            {"distance", gap ? Json(gap->distance) : Json()}};
}

}  // namespace

Json follow_up_fields(const Results& results) {
    const auto& fix = results.fix;
    return {
        {"explanation", results.explanation ? encode_explanation(*results.explanation) : Json()},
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

Explanation explanation_from_json(const std::string& text) try {
    const Json json = parse_stored(text);
    return {text_at(json, "why_not"), json.at("call").is_null() ? "" : json.at("call").dump(),
            json.at("has_inputs"), decode_all(json.at("replays"), decode_replays)};
} catch (const Json::exception&) {
    throw Error("The session's stored explanation is unreadable; record it again.");
}

Fix fix_from_json(const std::string& text) try {
    const Json json = parse_stored(text);
    Fix fix{json.at("fixed"), json.at("identical_pairs"), json.at("emulated"),
            decode_all(json.at("attempts"), decode_attempt)};
    fix.was_cut_short = json.at("cut_short");
    fix.kernels_for_training = text_at(json, "kernels_for_training");
    if (const Json& cost = json.at("step_time"); !cost.is_null()) {
        fix.cost = {cost.at("stock_seconds"), cost.at("fixed_seconds"), cost.at("steps"),
                    cost.at("noise")};
    }
    return fix;
} catch (const Json::exception&) {
    throw Error("The session's stored fix is unreadable; run `twinrun fix` again.");
}

}  // namespace twinrun
