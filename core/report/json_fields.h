#pragma once

// Turns a record into JSON, by its list of fields. Only this folder's sources include it.

#include <nlohmann/json.hpp>

#include "core/base/collect.h"
#include "core/results/results.h"

namespace twinrun {

using Json = nlohmann::ordered_json;

/// Adds what the JSON of a record has beyond its fields. Overloads do so for particular records.
void add_derived_fields(const auto& /*record*/, Json& /*json*/) {}
void add_derived_fields(const Finding& finding, Json& json);
void add_derived_fields(const Evidence& evidence, Json& json);
void add_derived_fields(const Edit& edit, Json& json);
void add_derived_fields(const Caveat& caveat, Json& json);

/// An empty string becomes null, as does an infinite number.
template <class T>
Json encode(const T& value) {
    Json json;
    if constexpr (Record<T>) {
        visit_fields(value, [&]<const Field & field>(const auto& member) {
            if constexpr (field.storage == Storage::flat) {
                json.update(encode(member));
            } else if constexpr (field.storage == Storage::column) {
                json[field.column] = encode(member);
            }
        });
        add_derived_fields(value, json);
    } else if constexpr (List<T>) {
        json = collect(value, encode<typename T::value_type>);
    } else if constexpr (std::same_as<T, std::optional<std::string>>) {
        json = value ? Json(*value) : Json();
    } else if constexpr (requires { value.has_value(); }) {
        json = value ? encode(*value) : Json();
    } else if constexpr (Named<T>) {
        json = value.text();
    } else if constexpr (std::is_enum_v<T>) {
        json = name_of(value);
    } else if constexpr (std::same_as<T, std::string>) {
        json = value.empty() ? Json() : Json(value);
    } else {
        json = value;
    }
    return json;
}

/// Paths and a run's last output need not be valid UTF-8.
inline std::string dump(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

/// The fields that come from running the program again.
Json trial_fields(const Results& results);

}  // namespace twinrun
