#pragma once

// One boxed kernel for each op on BackendSelect, the last dispatch key before the backends. It is
// on in every thread, so it sees autograd's and Python's threads too, after autocast and autograd
// have done their part. Composite ops are not tapped, because their parts are.

#include <memory>

#include "core/plan/probe_settings.h"

namespace twinrun::probe {

class Recorder;

/// Create and destroy it while no other thread runs ops. One at a time.
class Tap {
public:
    /// Without a recorder, only the ops that are switched are tapped.
    Tap(const ProbeSettings& settings, Recorder* recorder, void (*find_source)(Site&) = nullptr);
    ~Tap();

    /// Taps the ops that libraries have defined since the last call. Any recorded op does this too.
    void tap_new_ops();

    /// Whether attention is kept from the backend that PyTorch would pick.
    [[nodiscard]] bool changes_attention() const;

    [[nodiscard]] bool is_portable() const;
    void report_unportable(Symbol op);

    /// From now on no op is recorded, and only portable kernels replace PyTorch's: a loader's
    /// worker must make the same batches on every machine. Takes no lock, so a forked child may
    /// call it.
    void disable();

private:
    class TappedOp;
    struct Parts;

    std::unique_ptr<Parts> parts_;
};

}  // namespace twinrun::probe
