#pragma once

// The switchable kernels are functors over a work-item index, so that the CPU and a GPU run the
// same source.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <stdexcept>

#include "kernels/device/cuda/runtime.h"
#include "kernels/device/cuda/work_items.h"
#include "kernels/device/elements.h"
#include "kernels/device/executor.h"

namespace twinrun::kernels {

/// Calls `visitor` with a value of the C++ type that `type` stands for, and throws for an integer.
template <class Visitor>
void visit_floating(ElementType type, const Visitor& visitor) {
    visit_element(type, [&]<class T>(T element) {
        if constexpr (std::is_integral_v<T>) {
            throw std::invalid_argument("This kernel needs floating-point elements.");
        } else {
            visitor(element);
        }
    });
}

using RangeBody = std::function<void(std::int64_t begin, std::int64_t end)>;

/// Splits [0, count) into at most one range for each thread, each of at least `grain` items.
void for_ranges(int threads, std::int64_t count, std::int64_t grain, const RangeBody& body);

/// Deals short ranges out to several threads in turn, so that neighbouring items really race.
void for_racing_ranges(int threads, std::int64_t count, const RangeBody& body);

enum class Writers : std::uint8_t { one_per_cell, racing };

template <class Functor>
void launch(const Executor& executor, std::int64_t count, const Functor& functor,
            Writers writers = Writers::one_per_cell) {
    if (count == 0) {
        return;
    }
    if (executor.is_cuda()) {
        constexpr std::int64_t most_blocks = 1 << 20;
        cuda::launch(executor, cuda::WorkItems<Functor>{count, functor},
                     std::min(ceil_div(count, executor.cuda_block_size), most_blocks),
                     executor.cuda_block_size);
        return;
    }
    const auto body = [&functor](std::int64_t begin, std::int64_t end) {
        for (std::int64_t item = begin; item < end; ++item) {
            functor(item);
        }
    };
    if (writers == Writers::racing) {
        for_racing_ranges(executor.cpu_threads, count, body);
    } else {
        for_ranges(executor.cpu_threads, count, 256, body);
    }
}

}  // namespace twinrun::kernels
