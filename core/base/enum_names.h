#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace twinrun {

// An enum gets its names from a function `names_of(Enum)` beside it, which lists them in order.
// Files and the command line use these names and values: append, never reorder.

template <class... Names>
constexpr auto enum_names(const Names&... names) {
    return std::array{std::string_view(names)...};
}

template <class Enum>
constexpr bool is_known(Enum value) {
    return static_cast<std::size_t>(value) < names_of(value).size();
}

template <class Enum>
std::string name_of(Enum value) {
    return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

template <class Enum>
constexpr auto all_values() {
    std::array<Enum, names_of(Enum{}).size()> values{};
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = static_cast<Enum>(index);
    }
    return values;
}

/// `what` says in the error what the name was meant to be, as in "kernel mode".
template <class Enum>
Enum parse_enum(std::string_view name, const std::string& what) {
    std::string choices;
    for (const Enum value : all_values<Enum>()) {
        if (name_of(value) == name) {
            return value;
        }
        choices += (choices.empty() ? "" : ", ") + name_of(value);
    }
    throw Error("There is no " + what + " '" + std::string(name) + "'; choose from " + choices +
                ".");
}

}  // namespace twinrun
