#pragma once

// Stores a record as a group, by its list of fields: numbers as attributes, and texts and lists as
// datasets.

#include "core/session/table.h"

namespace twinrun::hdf5 {

void write_fields(const Group& group, const Record auto& record) {
    visit_fields(record, [&]<const Field & field, class T>(const T& value) {
        if constexpr (field.storage == Storage::by_hand) {
            return;
        } else if constexpr (Record<T>) {
            write_fields(group, value);
        } else if constexpr (std::same_as<T, std::string>) {
            group.write_text(field.column, value);
        } else if constexpr (std::same_as<T, std::vector<std::string>>) {
            group.write_strings(field.column, value, {value.size()});
        } else if constexpr (List<T>) {
            write_table(group, field.column, value);
        } else if constexpr (requires { names_of(value); }) {
            group.set(field.column, name_of(value));
        } else {
            group.set(field.column, static_cast<CellFor<T>>(value));
        }
    });
}

/// Fields that the group lacks keep their values, and are added to `missing`.
void read_fields(const Group& group, Record auto& record, MissingFields& missing) {
    visit_fields(record, [&]<const Field & field, class T>(T& value) {
        if constexpr (field.storage == Storage::by_hand) {
            return;
        } else if constexpr (Record<T>) {
            read_fields(group, value, missing);
        } else if (!(Plain<T> ? group.has_attribute(field.column) : group.has(field.column))) {
            missing.add(field);
        } else if constexpr (std::same_as<T, std::string>) {
            value = group.dataset(field.column).read_text();
        } else if constexpr (std::same_as<T, std::vector<std::string>>) {
            value = group.dataset(field.column).read_strings();
        } else if constexpr (List<T>) {
            value = read_table<typename T::value_type>(group, field.column, missing);
        } else if constexpr (requires { names_of(value); }) {
            value = group.get_named<T>(field.column);
        } else {
            value = static_cast<T>(group.get<CellFor<T>>(field.column));
        }
    });
}

}  // namespace twinrun::hdf5
