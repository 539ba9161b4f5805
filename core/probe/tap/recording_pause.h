#pragma once

#include <c10/core/impl/LocalDispatchKeySet.h>

#include "core/base/scope.h"

namespace twinrun::probe {

/// While one lives, this thread's ops are not recorded, as when they are parts of a recorded op.
class RecordingPause : Immovable {
public:
    RecordingPause() { ++depth; }
    ~RecordingPause() { --depth; }

    static bool is_active() { return depth > 0; }

private:
    static inline thread_local int depth = 0;
};

/// While one lives, this thread's ops are the probe's own. They leave no mark on the recording, and
/// bypass autograd, autocast, torch.func's transforms and the program's dispatch modes.
struct ProbesOwnOps {
    RecordingPause pause;
    c10::impl::ExcludeDispatchKeyGuard plain_kernels_only{
        c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::autocast_dispatch_keyset |
        c10::python_ks |
        c10::DispatchKeySet({c10::DispatchKey::FuncTorchDynamicLayerFrontMode,
                             c10::DispatchKey::FuncTorchDynamicLayerBackMode})};
};

}  // namespace twinrun::probe
