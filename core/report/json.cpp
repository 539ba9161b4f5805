#include "core/report/json.h"

#include "core/base/collect.h"
#include "core/report/json_fields.h"
#include "core/report/sentences.h"
#include "core/report/spread.h"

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
            {"message", encode(run.end.message)},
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
    json["kind"] = name_of(results.kind());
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

void add_derived_fields(const Origin& origin, Json& json) {
    const auto [evidence, advice] = diagnose(origin);
    json.update({{"rank", origin.rank == no_rank ? Json() : Json(origin.rank)},
                 {"evidence", evidence},
                 {"advice", advice}});
}

void add_derived_fields(const Evidence& /*evidence*/, Json& json) {
    drop_default_fields<Evidence>(json);
}

void add_derived_fields(const Lead& /*lead*/, Json& json) {
    drop_default_fields<Lead>(json);
}

void add_derived_fields(const Edit& edit, Json& json) {
    json["advice"] = how_to_make(edit);
}

void add_derived_fields(const Caveat& /*caveat*/, Json& json) {
    drop_default_fields<Caveat>(json);
}

std::string to_json(const Results& results, const std::string& session) {
    Json json = comparison_fields(results);
    json.update(follow_up_fields(results));
    json["session"] = encode(session);
    json["files"] = encode(results.kept_files);
    return dump(json);
}

std::string comparison_to_json(const Results& results) {
    return dump(comparison_fields(results));
}

Report report_from_json(const std::string& text) try {
    const Json json = parse_stored(text);
    Report report;
    decode(json, report);
    if (!json.at("logs").is_null()) {
        decode(json.at("logs"), report.details.emplace<LogReport>());
    } else if (json.at("kind") == name_of(RunKind::checkpoint)) {
        decode(json, report.details.emplace<CheckpointReport>());
    } else {
        decode(json, report.details.emplace<RecordingReport>());
    }
    return report;
} catch (const Json::exception&) {
    throw Error("The session's stored report is unreadable; `twinrun compare` makes a new one.");
}

}  // namespace twinrun
