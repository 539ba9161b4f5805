#pragma once

#include <mutex>

#include "core/base/scope.h"

namespace twinrun::probe {

/// Changes some of PyTorch's flags while any thread has one of these. They are global to the
/// process, so an op that another thread runs meanwhile sees the change too.
///
/// `Flags` has `current()`, `overridden(flags)` for the values that take their place, and
/// `apply()`.
template <class Flags>
class GlobalOverride : Immovable {
public:
    GlobalOverride() {
        const std::scoped_lock lock(mutex);
        if (users++ == 0) {
            before = Flags::current();
            Flags::overridden(before).apply();
        }
    }
    ~GlobalOverride() {
        const std::scoped_lock lock(mutex);
        if (--users == 0) {
            before.apply();
        }
    }

private:
    static inline std::mutex mutex;
    static inline int users = 0;
    static inline Flags before{};
};

}  // namespace twinrun::probe
