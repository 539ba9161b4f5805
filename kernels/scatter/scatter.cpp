#include "kernels/scatter/scatter.h"

#include <atomic>
#include <utility>

#include "kernels/device/buffer.h"
#include "kernels/scatter/scatter_cpu.h"

namespace twinrun::kernels {
namespace {

template <class T>
void add_segments(const Executor& executor, Schedule schedule, std::int64_t count,
                  const ScatterArguments<T>& in) {
    const std::int64_t chunks =
        schedule.may_split_cells
            ? in.shape.groups * (in.shape.entries / scatter_chunk) * in.shape.columns
            : 0;
    const Buffer memory(executor, chunks * sizeof(T));
    const ChunkSums<T> sums{memory.as<T>()};
    launch(executor, chunks, SumChunks<T>{in, sums});
    launch(executor, count, AddSegments<T>{in, sums});
}

template <class T, bool Overwrites>
bool apply(const Executor& executor, Schedule schedule, const ScatterProblem& problem) {
    using Racing = std::conditional_t<Overwrites, OverwriteRacing<T>, AtomicAddEntries<T>>;
    const ScatterArguments<T> in{problem.shape,
                                 problem.index,
                                 problem.sorted_entries,
                                 problem.sorted_index,
                                 problem.values.as<const T>(),
                                 problem.weights.as<const Wide<T>>(),
                                 static_cast<Wide<T>>(problem.weight),
                                 problem.cells.as<T>()};
    const std::int64_t count = in.shape.groups * in.shape.entries * in.shape.columns;
    if (count == 0) {
        return false;
    }
    if (schedule.order == Order::atomic) {
        launch(executor, count, Racing{in}, Writers::racing);
    } else if (!needs_sorted_lists(executor, schedule.order)) {
        return ListWalk<T, Overwrites>(in).run(executor.cpu_threads);
    } else if (in.sorted_entries.data == nullptr) {
        throw std::invalid_argument("This scatter needs its lists sorted.");
    } else if constexpr (Overwrites) {
        launch(executor, count, OverwriteBySegments<T>{in, schedule});
    } else if (schedule.order == Order::shuffled) {
        launch(executor, count, AddShuffledSegments<T>{in, schedule.seed});
    } else {
        add_segments(executor, schedule, count, in);
    }
    return false;
}

}  // namespace

bool all_within(const std::int64_t* indices, std::int64_t count, std::int64_t end, int threads) {
    std::atomic<bool> within = true;
    for_ranges(threads, count, 1 << 15, [&](std::int64_t first, std::int64_t last) {
        const std::uint64_t largest = run_with(best_instruction_set(), [=] {
            std::uint64_t most = 0;  // Unsigned, so that a negative index is a large one.
            for (std::int64_t at = first; at < last; ++at) {
                most = std::max(most, static_cast<std::uint64_t>(indices[at]));
            }
            return most;
        });
        if (first < last && std::cmp_greater_equal(largest, end)) {
            within = false;
        }
    });
    return within;
}

bool needs_sorted_lists(const Executor& executor, Order order) {
    return order == Order::shuffled || (order == Order::deterministic && executor.runs_functors());
}

bool scatter(const Executor& executor, Schedule schedule, const ScatterProblem& problem) {
    bool were_in_range = false;
    if (problem.overwrites) {
        visit_element(problem.type, [&]<class T>(T /*element*/) {
            were_in_range = apply<BitsOf<T>, true>(executor, schedule, problem);
        });
    } else {
        visit_floating(problem.type, [&]<class T>(T /*element*/) {
            were_in_range = apply<T, false>(executor, schedule, problem);
        });
    }
    return were_in_range;
}

}  // namespace twinrun::kernels
