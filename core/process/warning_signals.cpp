#include "core/process/warning_signals.h"

#include <atomic>
#include <utility>

namespace twinrun {
namespace {

constinit std::array<std::atomic<int>, warning_signals.size()> caught{};

}  // namespace

void catch_warning_signals() {
    for (const int signal : warning_signals) {
        const auto count = [](int number) { ++caught[number == warning_signals[0] ? 0 : 1]; };
        // A signal that was ignored stays ignored, so that the user's program inherits that.
        if (std::signal(signal, count) == SIG_IGN) {
            static_cast<void>(std::signal(signal, SIG_IGN));
        }
    }
}

std::vector<int> WarningWatch::take_new() {
    std::vector<int> signals;
    for (std::size_t kind = 0; kind < seen_.size(); ++kind) {
        if (const int count = caught[kind]; std::exchange(seen_[kind], count) != count) {
            signals.push_back(warning_signals[kind]);
        }
    }
    return signals;
}

}  // namespace twinrun
