#include "core/results/stored_json.h"

#include <nlohmann/json.hpp>

#include <limits>

namespace twinrun {
namespace {

using Json = nlohmann::json;

/// A field that is missing or null keeps its default, but a null number is infinite.
template <class T>
void decode(const Json& json, T& value) {
    if constexpr (std::same_as<T, double>) {
        value = json.is_null() ? std::numeric_limits<double>::infinity() : json.get<double>();
    } else if (json.is_null()) {
        return;
    } else if constexpr (Record<T>) {
        visit_fields(value, [&]<const Field & field>(auto& member) {
            if constexpr (field.storage == Storage::flat) {
                decode(json, member);
            } else if constexpr (field.storage == Storage::column) {
                if (json.contains(field.column)) {
                    decode(json.at(field.column), member);
                }
            }
        });
    } else if constexpr (List<T>) {
        for (const Json& item : json) {
            decode(item, value.emplace_back());
        }
    } else if constexpr (requires { value.has_value(); }) {
        decode(json, value.emplace());
    } else if constexpr (Named<T>) {
        value = T(Symbol(json.get<std::string>()));
    } else if constexpr (std::is_enum_v<T>) {
        value = parse_enum<T>(json.get<std::string>(), "stored value");
    } else {
        json.get_to(value);
    }
}

CallValue decode_value(const Json& json) {
    using Kind = CallValue::Kind;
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

/// Brings one object of a stored report into the form in which today's records list their fields.
void upgrade(Json& object) {
    if (object.contains("reason")) {  // A lead has these two fields under other names.
        object["symptom"] = object.at("reason");
        object["only_in"] = object.value("run", Json());
    }
    if (object.contains("narrowed") && object.contains("symptom") && !object.contains("facts")) {
        object["facts"] = {{"symptom", object.at("symptom")}, {"excess", object}};
    }
    if (object.contains("advice") && object.contains("evidence")) {
        // Format 1 has no facts. Format 2 could blame a generator without a lead that says why.
        Json& facts = object["facts"];
        if (facts.is_null() || (facts.contains("generator") && object.at("leads").empty())) {
            facts["stored_clause"] = Json(object.at("evidence"));
            facts["stored_advice"] = Json(object.at("advice"));
        }
        const Json caller = object.value("called_from", Json());
        object.emplace("change_at", caller.is_null() ? object.value("source", Json()) : caller);
    }
    if (object.contains("not_observed") && !object.contains("caveats")) {
        for (const Json& sentence : object.at("not_observed")) {
            object["caveats"].push_back({{"subject", sentence}});
        }
    }
    if (object.contains("precision") && !object.contains("closeness")) {
        object["closeness"] = {{"stored_words", object.at("precision")}};
    }
}

void read_stored(const std::string& text, const char* what, const auto& read) try {
    const auto on_part = [](int depth, Json::parse_event_t event, Json& value) {
        if (depth > 16) {  // Copying and printing recurse.
            throw Error("The session's stored report is nested too deeply.");
        }
        if (event == Json::parse_event_t::object_end) {
            upgrade(value);
        }
        return true;
    };
    read(text.empty() ? Json() : Json::parse(text, on_part));
} catch (const Json::exception&) {
    throw Error("The session's stored " + std::string(what) +
                " is unreadable; `twinrun compare` compares its runs anew.");
}

}  // namespace

Report report_from_json(const std::string& text) {
    Report report;
    read_stored(text, "report", [&](const Json& json) {
        decode(json, report);
        if (!json.at("logs").is_null()) {
            decode(json.at("logs"), report.details.emplace<LogReport>());
        } else if (json.at("kind") == name_of(RunKind::checkpoint)) {
            decode(json, report.details.emplace<CheckpointReport>());
        } else {
            decode(json, report.details.emplace<RecordingReport>());
        }
    });
    return report;
}

std::optional<Finding> finding_from_json(const std::string& text) {
    std::optional<Finding> finding;
    read_stored(text, "finding", [&](const Json& json) { decode(json, finding); });
    return finding;
}

GraftTrial graft_trial_from_json(const std::string& text) {
    GraftTrial trial;
    read_stored(text, "trial", [&](const Json& json) { decode(json, trial); });
    return trial;
}

void take_stored_trials(StoredTrials stored, Results& results) {
    TrialResults& trials = results.trials;
    read_stored(stored.closer_look, "zoom", [&](const Json& json) { decode(json, trials); });
    read_stored(stored.other_runs.fix_json, "fix",
                [&](const Json& json) { decode(json, trials.fix); });
    read_stored(stored.explanation, "explanation", [&](const Json& json) {
        decode(json, trials.explanation);
        if (trials.explanation && !json.at("call").is_null()) {
            trials.explanation->call = decode_call(json.at("call"));
        }
    });
    results.adopt_cause_search();
    trials.others = std::move(stored.other_runs.curves);
    if (stored.rounding) {
        RoundingReport rounding{.floors = std::move(stored.rounding->floors)};
        read_stored(stored.rounding->report_json, "judgement of rounding",
                    [&](const Json& json) { decode(json, rounding); });
        results.take(std::move(rounding));
    }
}

}  // namespace twinrun
