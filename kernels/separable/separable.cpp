#include "kernels/separable/separable.h"

#include "kernels/separable/separable_cpu.h"

namespace twinrun::kernels {
namespace {

/// Whether a cell has so many contributions that one work item should not add them all.
bool has_crowded_cells(const SeparableProblem& problem) {
    const auto taps = [&](int axis) {
        const AxisMap& map = problem.axes[axis].map;
        return ceil_div(std::ssize(map.links), map.cells);
    };
    constexpr std::int64_t most_for_one_item = 64;
    return taps(0) * taps(1) > 1 && taps(0) * taps(1) * taps(2) > most_for_one_item;
}

template <class T>
void gather_in_two_passes(const Executor& executor, const SeparableAxis& columns,
                          SeparableArguments<T> in) {
    const OwnedTapTable<Wide<T>> by_source(executor, columns, GroupBy::source);
    in.columns = by_source.view();
    const Buffer sums(executor, in.count() * sizeof(Wide<T>));
    launch(executor, in.count(), SumColumns<T>{in, sums.as<Wide<T>>()});

    const OwnedTapTable<Wide<T>> by_cell(
        executor, {.map = columns.map, .source_stride = 1, .cell_stride = columns.cell_stride},
        GroupBy::cell);
    in.columns = by_cell.view();
    launch(executor, in.count(), GatherColumnSums<T>{in, sums.as<Wide<T>>(), columns.map.sources});
}

template <class T>
void apply(const Executor& executor, Schedule schedule, const SeparableProblem& problem) {
    const SeparableTables<T> by_cell(executor, problem, GroupBy::cell);
    const SeparableArguments<T>& cells = by_cell.arguments();
    if (cells.count() == 0) {
        return;
    }
    const auto in_memory_order = [&](SeparableArguments<T> in) {
        in.channels_innermost = executor.runs_functors() && in.channels.cell_stride == 1;
        return in;
    };
    if (schedule.order == Order::atomic) {
        const SeparableTables<T> by_source(executor, problem, GroupBy::source);
        const SeparableArguments<T> sources = in_memory_order(by_source.arguments());
        launch(executor, cells.count(), ClearCells<T>{in_memory_order(cells)});
        launch(executor, sources.count(), AtomicScatter<T>{sources}, Writers::racing);
    } else if (schedule.order == Order::shuffled) {
        launch(executor, cells.count(), ShuffledGather<T>{cells, schedule.seed});
    } else if (!executor.runs_functors()) {
        gather_on_cpu(executor.cpu_threads, cells, problem.axes[2]);
    } else if (has_crowded_cells(problem)) {
        gather_in_two_passes(executor, problem.axes[2], cells);
    } else {
        launch(executor, cells.count(), DeterministicGather<T>{in_memory_order(cells)});
    }
}

}  // namespace

void apply_separable(const Executor& executor, Schedule schedule, const SeparableProblem& problem) {
    visit_floating(problem.type,
                   [&]<class T>(T /*element*/) { apply<T>(executor, schedule, problem); });
}

}  // namespace twinrun::kernels
