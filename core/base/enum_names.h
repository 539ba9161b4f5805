#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace twinrun {

// An enum gets its names from a function `names_of(Enum)` beside it, which lists them in order.
// Files and the command line use these names and values: append, never reorder or rename.

/// Declares an enum whose names are spelled as its enumerators are.
#define TWINRUN_ENUM(Name, ...)                                                            \
    enum class Name : std::uint8_t;                                                        \
    constexpr auto names_of(Name /*tag*/) {                                                \
        constexpr std::string_view list = #__VA_ARGS__;                                    \
        constexpr auto names = split_enumerators<std::ranges::count(list, ',') + 1>(list); \
        return names;                                                                      \
    }                                                                                      \
    enum class Name : std::uint8_t { __VA_ARGS__ }

template <std::size_t Count>
constexpr auto split_enumerators(std::string_view list) {
    std::array<std::string_view, Count> names{};
    for (std::string_view& name : names) {
        list.remove_prefix(list.find_first_not_of(", "));
        name = list.substr(0, list.find(','));
        list.remove_prefix(name.size());
    }
    return names;
}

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
