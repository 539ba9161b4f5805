#pragma once

// Checksums of records. Sessions keep them because lost data reads as zeros, and zeros in both runs
// would look identical.

#include <cstring>

#include "core/base/checksum.h"
#include "core/trace/step.h"

namespace twinrun {

template <class T>
std::uint64_t fold_value(std::uint64_t state, const T& value, const MissingFields& missing) {
    if constexpr (Record<T>) {
        visit_fields(value, [&]<const Field & field>(const auto& member) {
            state = missing.contains(field) ? state : fold_value(state, member, missing);
        });
    } else if constexpr (Named<T>) {
        state = fold(state, value.symbol().digest());
    } else if constexpr (Plain<T> && sizeof(T) <= sizeof(state)) {
        std::uint64_t word = 0;
        std::memcpy(&word, &value, sizeof(T));
        state = fold(state, word);
    } else if constexpr (requires { requires Plain<typename T::value_type>; }) {
        state = fold(state, checksum(std::as_bytes(std::span(value))));
    } else if constexpr (List<T>) {
        state = fold(state, value.size());
        for (const auto& item : value) {
            state = fold_value(state, item, missing);
        }
    } else {
        // A stored tensor has its own digest, so that it can be read and checked alone.
        static_assert(std::same_as<T, std::shared_ptr<const Tensor>>);
    }
    return state;
}

/// Leaves out the fields that a file lacks, and so covers exactly what that file stores.
std::uint64_t digest(const auto& value, const MissingFields& missing = {}) {
    return fold_value(0, value, missing);
}

}  // namespace twinrun
