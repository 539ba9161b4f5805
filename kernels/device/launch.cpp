#include "kernels/device/launch.h"

#include <algorithm>
#include <latch>
#include <thread>
#include <vector>

namespace twinrun::kernels {

void for_ranges(int threads, std::int64_t count, std::int64_t grain, const RangeBody& body) {
    const int parts = static_cast<int>(std::min<std::int64_t>(threads, count / grain));
    if (parts <= 1) {
        body(0, count);
        return;
    }
    // Using OpenMP reuses the threads that PyTorch keeps spinning between its own ops.
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int part = 0; part < parts; ++part) {
        body(count * part / parts, count * (part + 1) / parts);
    }
}

void for_racing_ranges(int threads, std::int64_t count, const RangeBody& body) {
    // Use several threads even on one core, where the OS scheduler then decides their order.
    const int racers = std::max(threads, 4);
    constexpr std::int64_t turn = 32;

    std::latch start(1);
    std::vector<std::jthread> running;
    running.reserve(racers);
    try {
        for (int racer = 0; racer < racers; ++racer) {
            running.emplace_back([&, racer] {
                start.wait();
                for (std::int64_t begin = racer * turn; begin < count; begin += racers * turn) {
                    body(begin, std::min(begin + turn, count));
                }
            });
        }
    } catch (...) {
        start.count_down();  // Release the threads that did start, or joining them would hang.
        throw;
    }
    start.count_down();
}

}  // namespace twinrun::kernels
