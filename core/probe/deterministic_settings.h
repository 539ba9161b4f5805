#pragma once

#include <ATen/Context.h>

#include <mutex>

namespace twinrun::probe {

/// PyTorch's deterministic settings, on while any of these lives. They are global to the process,
/// so an op that another thread runs meanwhile sees them too.
class DeterministicSettings {
public:
    DeterministicSettings() {
        const std::scoped_lock lock(shared().mutex);
        if (shared().users++ == 0) {
            const at::Context& now = at::globalContext();
            shared().before = {now.deterministicAlgorithms(), now.deterministicAlgorithmsWarnOnly(),
                               now.deterministicFillUninitializedMemory(), now.benchmarkCuDNN()};
            // Not warn-only: with that, attention warns and goes on racing.
            apply({.deterministic = true});
        }
    }
    ~DeterministicSettings() {
        const std::scoped_lock lock(shared().mutex);
        if (--shared().users == 0) {
            apply(shared().before);
        }
    }
    DeterministicSettings(const DeterministicSettings&) = delete;
    DeterministicSettings& operator=(const DeterministicSettings&) = delete;

private:
    struct Flags {
        bool deterministic;
        bool warn_only;
        bool fill_memory;
        bool benchmark;
    };
    struct Shared {
        std::mutex mutex;
        int users;
        Flags before;
    };

    static Shared& shared() {
        static Shared state{};
        return state;
    }

    static void apply(const Flags& flags) {
        at::globalContext().setDeterministicAlgorithms(flags.deterministic, flags.warn_only);
        at::globalContext().setDeterministicFillUninitializedMemory(flags.fill_memory);
        at::globalContext().setBenchmarkCuDNN(flags.benchmark);
    }
};

/// With torch.use_deterministic_algorithms(True), PyTorch refuses some CUDA ops even for arguments
/// with which they cannot race. While this lives, it lets them run.
class WithoutDeterminismCheck {
public:
    explicit WithoutDeterminismCheck(c10::Device device)
        : was_on_(device.is_cuda() && at::globalContext().deterministicAlgorithms()),
          only_warned_(at::globalContext().deterministicAlgorithmsWarnOnly()) {
        set(false);
    }
    ~WithoutDeterminismCheck() { set(true); }
    WithoutDeterminismCheck(const WithoutDeterminismCheck&) = delete;
    WithoutDeterminismCheck& operator=(const WithoutDeterminismCheck&) = delete;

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
