#include "core/report/json.h"

#include "core/report/json_fields.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

/// For a record of which only a few fields apply at a time. The first field says which.
template <class T>
void drop_default_fields(Json& json) {
    const T defaults;
    visit_fields(defaults, [&]<const Field & field>(const auto& unset) {
        if (json.begin().key() != field.column && json.at(field.column) == encode(unset)) {
            json.erase(field.column);
        }
    });
}

Json encode_run(const RunOverview& run) {
    Json settings = Json::object();
    for (const Setting& setting : run.info.settings) {
        settings[setting.name] = setting.value;
    }
    return {{"command", run.info.command},
            {"steps", run.steps},
            {"ending", name_of(run.end.ending)},
            {"message", encode(run.end.in_full())},
            {"schedule_seed",
             run.info.kind == RunKind::recording ? Json(run.info.schedule_seed) : Json()},
            {"ranks", run.info.ranks.empty() ? Json() : Json(run.info.ranks)},
            {"settings", settings}};
}

Json encode_growth(const Results& results) {
    const auto story = story_of(results);
    if (!story) {
        return {};
    }
    Json json{{"series", name_of(leading_series(results))}};
    json.update(encode(*story));
    return json;
}

Json comparison_fields(const Results& results) {
    const Report report = results.report.value_or(Report{.interrupted = results.interrupted()});
    Json json = encode(report);
    json["verdict"] = results.report ? json["verdict"] : Json();
    json["kind"] = name_of(results.runs.front().info.kind);
    json["emulated"] = report.emulated || results.emulated();
    json["first_difference"] = report.origins.empty() ? Json() : encode(report.origins.front());
    json["not_observed"] = not_observed(report);
    json["growth"] = encode_growth(results);

    // Every report has a recording's fields, which are null or empty where they do not apply.
    json.update(encode(report.recordings() != nullptr ? *report.recordings() : RecordingReport()));
    json["logs"] = nullptr;
    if (const CheckpointReport* const files = report.checkpoints()) {
        json.update(encode(*files));
        json.update({{"ops_compared", nullptr},
                     {"layers_step", files->tensors.empty() ? Json() : Json(0)}});
    } else if (const LogReport* const logs = report.logs()) {
        json.update(
            {{"ops_compared", nullptr}, {"tensors_compared", nullptr}, {"logs", encode(*logs)}});
        json["logs"]["precision"] = how_closely(report);
    }
    if (!results.report || report.recordings() == nullptr) {
        json["level"] = nullptr;
    }
    json["runs"] = collect(results.runs, encode_run);
    return json;
}

}  // namespace

void add_derived_fields(const Finding& finding, Json& json) {
    Diagnosis words = diagnose(finding);
    words.others.insert(words.others.begin(), words.advice);
    json.update({{"rank", finding.rank == no_rank ? Json() : Json(finding.rank)},
                 {"trail", encode(trail_of(finding))},
                 {"evidence", words.clause},
                 {"advice", join(words.others, " ")}});
    if (finding.is_beyond_rounding() || finding.twin_run == Side::a) {
        json["symptom"] = name_of(finding.evidence.symptom);
        json.update(encode(finding.evidence.excess));
    }
    // The report has other names for these two fields of a lead.
    for (const char* list : {"leads", "not_restored", "untested_inputs"}) {
        for (Json& lead : json[list]) {
            Json renamed{{"reason", lead.at("symptom")}};
            for (const auto& [key, value] : lead.items()) {
                renamed[key == "only_in" ? "run" : key] = value;
            }
            renamed.erase("symptom");
            lead = std::move(renamed);
        }
    }
}

void add_derived_fields(const Evidence& /*evidence*/, Json& json) {
    drop_default_fields<Evidence>(json);
}

void add_derived_fields(const Edit& edit, Json& json) {
    json["advice"] = how_to_make(edit);
}

void add_derived_fields(const Caveat& /*caveat*/, Json& json) {
    drop_default_fields<Caveat>(json);
}

std::string to_json(const Results& results, const std::string& session) {
    Json json = comparison_fields(results);
    json.update(trial_fields(results));
    const auto nonfinite = results.first_nonfinite();
    json["first_nonfinite"] = encode(nonfinite);
    if (nonfinite) {
        json["first_nonfinite"]["run"] = nonfinite->evidence.only_in == Side::b ? "b" : "a";
    }
    json["session"] = encode(session);
    json["files"] = encode(results.kept_files);
    return dump(json);
}

std::string finding_to_json(const Finding& finding) {
    return dump(encode(finding));
}

std::string comparison_to_json(const Results& results) {
    return dump(comparison_fields(results));
}

}  // namespace twinrun
