#pragma once

#include <mutex>

namespace twinrun::probe {

/// Changes some of PyTorch's flags while any thread has one of these. They are global to the
/// process, so an op that another thread runs meanwhile sees the change too.
///
/// `Flags` has `current()`, `overridden(flags)` for the values that take their place, and
/// `apply()`.
template <class Flags>
class GlobalOverride {
public:
    GlobalOverride() {
        const std::scoped_lock lock(shared().mutex);
        if (shared().users++ == 0) {
            shared().before = Flags::current();
            Flags::overridden(shared().before).apply();
        }
    }
    ~GlobalOverride() {
        const std::scoped_lock lock(shared().mutex);
        if (--shared().users == 0) {
            shared().before.apply();
        }
    }
    GlobalOverride(const GlobalOverride&) = delete;
    GlobalOverride& operator=(const GlobalOverride&) = delete;

private:
    struct Shared {
        std::mutex mutex;
        int users;
        Flags before;
    };

    static Shared& shared() {
        static Shared state{};
        return state;
    }
};

}  // namespace twinrun::probe
