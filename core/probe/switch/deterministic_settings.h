#pragma once

#include <ATen/Context.h>

#include "core/probe/switch/global_override.h"

namespace twinrun::probe {

struct DeterminismFlags {
    bool deterministic;
    bool warn_only;
    bool fill_memory;
    bool benchmark;

    static DeterminismFlags current() {
        const at::Context& now = at::globalContext();
        return {now.deterministicAlgorithms(), now.deterministicAlgorithmsWarnOnly(),
                now.deterministicFillUninitializedMemory(), now.benchmarkCuDNN()};
    }

    /// Not warn-only: with that, attention warns and goes on racing.
    static DeterminismFlags overridden(const DeterminismFlags& /*before*/) {
        return {.deterministic = true};
    }

    void apply() const {
        at::globalContext().setDeterministicAlgorithms(deterministic, warn_only);
        at::globalContext().setDeterministicFillUninitializedMemory(fill_memory);
        at::globalContext().setBenchmarkCuDNN(benchmark);
    }
};

/// PyTorch's deterministic settings, on while any of these lives.
using DeterministicSettings = GlobalOverride<DeterminismFlags>;

/// With torch.use_deterministic_algorithms(True), PyTorch refuses some CUDA ops even for arguments
/// with which they cannot race. While this lives, it lets them run.
class WithoutDeterminismCheck : Immovable {
public:
    explicit WithoutDeterminismCheck(c10::Device device)
        : was_on_(device.is_cuda() && at::globalContext().deterministicAlgorithms()),
          only_warned_(at::globalContext().deterministicAlgorithmsWarnOnly()) {
        set(false);
    }
    ~WithoutDeterminismCheck() { set(true); }

private:
    void set(bool is_on) const {
        if (was_on_) {
            at::globalContext().setDeterministicAlgorithms(is_on, only_warned_);
        }
    }

    bool was_on_;
    bool only_warned_;
};

}  // namespace twinrun::probe
