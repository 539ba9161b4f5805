#include "kernels/portable/sequences.h"

#include "kernels/device/instruction_sets.h"
#include "kernels/portable/wide_types.h"

namespace twinrun::kernels::portable {

void draw_numbers(const Executor& executor, ElementType type, std::uint64_t key, void* numbers,
                  std::int64_t count) {
    const auto draw_as = [&]<class T>(T /*element*/) {
        const DrawNumbers<T> work{key, static_cast<T*>(numbers)};
        if (executor.runs_functors()) {
            launch(executor, count, work);
            return;
        }
        for_ranges(executor.cpu_threads, count, 8192, [&](std::int64_t first, std::int64_t end) {
            run_with_fma(executor, [=](auto /*width*/) {
#pragma omp simd
                for (std::int64_t item = first; item < end; ++item) {
                    work(item);
                }
            });
        });
    };
    if (type == ElementType::int64) {
        draw_as(std::int64_t{});
    } else {
        visit_wide(type, draw_as);
    }
}

void accumulate(const Executor& executor, std::int64_t lines, const AccumulateLines& work) {
    launch(executor, lines, work);
}

}  // namespace twinrun::kernels::portable
