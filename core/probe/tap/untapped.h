#pragma once

#include <c10/core/impl/LocalDispatchKeySet.h>

namespace twinrun::probe {

/// While one lives, this thread's ops are not recorded: they are parts of a recorded op.
class Untapped {
public:
    Untapped() { ++depth(); }
    ~Untapped() { --depth(); }
    Untapped(const Untapped&) = delete;
    Untapped& operator=(const Untapped&) = delete;

    static bool is_active() { return depth() > 0; }

private:
    static int& depth() {
        thread_local int depth = 0;
        return depth;
    }
};

/// For the probe's own ops, which must leave no mark on the recording or on autograd.
struct Unseen {
    Untapped untapped;
    c10::impl::ExcludeDispatchKeyGuard plain_kernels_only{
        c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::autocast_dispatch_keyset};
};

}  // namespace twinrun::probe
