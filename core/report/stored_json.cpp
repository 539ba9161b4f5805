// Format 1 stored findings only as sentences. They are kept as facts of the kind `stored_words`.

#include "core/base/collect.h"
#include "core/report/json_fields.h"

namespace twinrun {
namespace {

void upgrade(Json& object) {
    if (object.contains("advice") && object.contains("evidence") && !object.contains("facts")) {
        object["facts"] = encode(
            Evidence{.stored_clause = object.at("evidence"), .stored_advice = object.at("advice")});
    }
    if (object.contains("advice") && object.contains("source") && !object.contains("change_at")) {
        const Json caller = object.value("called_from", Json());
        object["change_at"] = caller.is_null() ? Json(object.at("source")) : caller;
    }
    if (object.contains("not_observed") && !object.contains("caveats")) {
        object["caveats"] = encode(collect(object.at("not_observed"), [](const Json& sentence) {
            return Caveat{.limit = Limit::stored_note, .subject = sentence};
        }));
    }
    if (object.contains("precision") && !object.contains("closeness")) {
        object["closeness"] = encode(Closeness{.stored_words = object.at("precision")});
    }
}

}  // namespace

Json parse_stored(const std::string& text) {
    return Json::parse(text, [](int depth, Json::parse_event_t event, Json& value) {
        if (depth > 16) {  // Copying and printing recurse.
            throw Error("The session's stored report is nested too deeply.");
        }
        if (event == Json::parse_event_t::object_end) {
            upgrade(value);
        }
        return true;
    });
}

}  // namespace twinrun
