#pragma once

// For the files of this folder that read and write JSON.

#include <nlohmann/json.hpp>

#include <limits>

#include "core/report/results.h"

namespace twinrun {

using Json = nlohmann::ordered_json;

inline Json text_or_null(const std::string& text) {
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

inline std::string text_at(const Json& object, const char* key) {
    return optional_at<std::string>(object, key).value_or("");
}

template <class Enum>
Enum enum_at(const Json& object, const char* key) {
    return parse_enum<Enum>(object.at(key).get<std::string>(), key);
}

/// JSON has no infinity: such a distance is written as null.
inline double distance_in(const Json& value) {
    return value.is_null() ? std::numeric_limits<double>::infinity() : value.get<double>();
}

template <class T>
Json encode_all(const std::vector<T>& items, Json (*encode)(const T&)) {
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

/// Paths and a run's last output need not be valid UTF-8.
inline std::string dump(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

/// Refuses deep nesting, since copying and printing recurse.
inline Json parse_stored(const std::string& text) {
    return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (depth > 16) {
            throw Error("The session's stored report is nested too deeply.");
        }
        return true;
    });
}

Json encode_origin(const Origin& origin);
Origin decode_origin(const Json& json);

/// The fields that come of running the program again.
Json follow_up_fields(const Results& results);

}  // namespace twinrun
