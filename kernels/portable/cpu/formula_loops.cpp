#include "kernels/portable/cpu/formula_loops.h"

#include <vector>

#include "kernels/device/launch.h"
#include "kernels/portable/cpu/formula_block.h"
#include "kernels/portable/formula_functors.h"

namespace twinrun::kernels::portable {
namespace {

using Position = Odometer<Formula::most_operands>;
using Offsets = OperandSpace::Offsets;

/// Fewer elements than this are not worth a second thread.
constexpr std::int64_t elements_for_a_thread = 8192;

/// Not inlined, so that the instructions' loops are compiled once for each instruction set.
template <class T>
[[gnu::noinline]] void compute(const Executor& executor, FormulaBlock<T>& block,
                               const OperandSpace& space, Position& position, int count,
                               const Offsets& starts = {}) {
    run_with_fma(executor, [&](auto /*width*/) { block.compute(space, position, count, starts); });
}

Offsets starts_of(const Formula& formula, const OperandSpace& kept, std::int64_t position) {
    Offsets starts{};
    for (int operand = 0; operand < formula.operand_count; ++operand) {
        starts[operand] = kept.offset_of(position, operand);
    }
    return starts;
}

OperandSpace nested(OperandSpace outer, const OperandSpace& inner) {
    for (int dimension = 0; dimension < inner.rank; ++dimension) {
        if (!outer.add(inner.sizes[dimension], inner.strides[dimension])) {
            throw std::invalid_argument("This sum has too many dimensions.");
        }
    }
    return outer;
}

using Lanes = std::array<double, sum_lanes>;

/// The first term goes to lane 0.
template <class T>
void add_to_lanes(Lanes& lanes, const T* terms, int count) {
    Lanes sums = lanes;
    int done = 0;
    for (; done + sum_lanes <= count; done += sum_lanes) {
#pragma omp simd
        for (int lane = 0; lane < sum_lanes; ++lane) {
            sums[lane] += terms[done + lane];
        }
    }
    if (done < count) {
#pragma omp simd
        for (int lane = 0; lane < sum_lanes; ++lane) {
            const T term = lane < count - done ? terms[done + lane] : 0;
            sums[lane] += term;
        }
    }
    lanes = sums;
}

/// For sums so short that a block holds several.
template <class T>
void sum_short_rows(const Executor& executor, const Formula& formula, const SumShape& shape,
                    double* sums) {
    const OperandSpace space = nested(shape.kept, shape.summed);
    const std::int64_t kept = shape.kept.count();
    const int length = static_cast<int>(shape.summed.count());
    const auto sum_range = [&](std::int64_t row, std::int64_t end) {
        FormulaBlock<T> block(formula, kept * length);
        Position position(space, row * length, formula.operand_count);
        while (row < end) {
            const int rows = block.next_count((end - row) * length) / length;
            compute(executor, block, space, position, rows * length);
            run_with_fma(executor, [&](auto /*width*/) {
                for (int result = 0; result < formula.result_count; ++result) {
                    for (int at = 0; at < rows; ++at) {
                        Lanes lanes{};
                        add_to_lanes(lanes, block.result(result) + at * length, length);
                        sums[result * kept + row + at] = folded(lanes);
                    }
                }
            });
            row += rows;
        }
    };
    for_ranges(executor.cpu_threads, kept, ceil_div(elements_for_a_thread, length), sum_range);
}

/// The lanes of up to `most_columns` neighbouring sums, laid out as lanes × columns.
class ColumnLanes {
public:
    static constexpr std::int64_t most_columns = 128;

    void restart(std::int64_t columns, std::int64_t terms) {
        columns_ = columns;
        size_ = std::min<std::int64_t>(terms, sum_lanes) * columns;
        next_ = 0;
        std::fill_n(sums_.begin(), size_, 0);
    }

    template <class T>
    void add(const T* terms, std::int64_t count) {
        while (count > 0) {
            const std::int64_t length = std::min(count, size_ - next_);
            add_at(next_, terms, length);
            next_ = next_ + length == size_ ? 0 : next_ + length;
            terms += length;
            count -= length;
        }
    }

    void fold_into(double* sums, std::int64_t stride) {
        for (std::int64_t half = sum_lanes / 2 * columns_; half >= columns_; half /= 2) {
            add_at(0, &sums_[half], std::min(half, size_ - half));
        }
        for (std::int64_t column = 0; column < columns_; ++column) {
            sums[column * stride] = sums_[column];
        }
    }

private:
    template <class T>
    void add_at(std::int64_t first, const T* terms, std::int64_t count) {
#pragma omp simd
        for (std::int64_t at = 0; at < count; ++at) {
            sums_[first + at] += terms[at];
        }
    }

    std::int64_t columns_ = 0;
    std::int64_t size_ = 0;
    std::int64_t next_ = 0;
    std::array<double, sum_lanes * most_columns> sums_;
};

}  // namespace

template <class T>
void evaluate_on_cpu(const Executor& executor, const Formula& formula, const OperandSpace& space) {
    const auto evaluate_range = [&](std::int64_t at, std::int64_t end) {
        FormulaBlock<T> block(formula, end - at);
        Position position(space, at, formula.operand_count);
        for (; at < end; at += block.next_count(end - at)) {
            compute(executor, block, space, position, block.next_count(end - at));
            run_with_fma(executor, [&](auto /*width*/) {
                for (int result = 0; result < formula.result_count; ++result) {
                    block.store(result);
                }
            });
        }
    };
    for_ranges(executor.cpu_threads, space.count(), elements_for_a_thread, evaluate_range);
}

template <class T>
void sum_rows_on_cpu(const Executor& executor, const Formula& formula, const SumShape& shape,
                     double* sums) {
    const std::int64_t length = shape.summed.count();
    if (length <= FormulaBlock<T>::capacity_for(formula)) {
        sum_short_rows<T>(executor, formula, shape, sums);
        return;
    }
    const std::int64_t chunks = shape.chunks();
    const std::int64_t tasks = shape.kept.count() * chunks;
    const auto sum_range = [&](std::int64_t first_task, std::int64_t end_task) {
        FormulaBlock<T> block(formula, length);
        for (std::int64_t task = first_task; task < end_task; ++task) {
            const Offsets starts = starts_of(formula, shape.kept, task / chunks);
            const std::int64_t first = task % chunks * sum_chunk;
            const std::int64_t end = std::min(first + sum_chunk, length);
            Position position(shape.summed, first, formula.operand_count);
            std::array<Lanes, Formula::most_results> lanes;
            std::fill_n(lanes.begin(), formula.result_count, Lanes{});
            for (std::int64_t at = first; at < end; at += block.next_count(end - at)) {
                const int count = block.next_count(end - at);
                compute(executor, block, shape.summed, position, count, starts);
                run_with_fma(executor, [&](auto /*width*/) {
                    for (int result = 0; result < formula.result_count; ++result) {
                        add_to_lanes(lanes[result], block.result(result), count);
                    }
                });
            }
            for (int result = 0; result < formula.result_count; ++result) {
                sums[result * tasks + task] = folded(lanes[result]);
            }
        }
    };
    for_ranges(executor.cpu_threads, tasks, ceil_div(elements_for_a_thread, length), sum_range);
}

template <class T>
void sum_columns_on_cpu(const Executor& executor, const Formula& formula, const SumShape& shape,
                        double* sums) {
    const std::int64_t length = shape.summed.count();
    const std::int64_t chunks = shape.chunks();
    const std::int64_t kept = shape.kept.count();
    const std::int64_t row = shape.kept.inner_size();
    const std::int64_t slices = ceil_div(row, ColumnLanes::most_columns);
    const auto sum_range = [&](std::int64_t first_task, std::int64_t end_task) {
        FormulaBlock<T> block(formula, length * row);
        std::array<ColumnLanes, Formula::most_results> lanes;
        for (std::int64_t task = first_task; task < end_task; ++task) {
            const std::int64_t column = task % slices * ColumnLanes::most_columns;
            const std::int64_t columns = std::min(row - column, ColumnLanes::most_columns);
            const std::int64_t chunk = task / slices % chunks;
            const std::int64_t first_sum = task / slices / chunks * row + column;
            const std::int64_t terms = std::min(length - chunk * sum_chunk, sum_chunk);
            OperandSpace space = shape.summed;
            space.add(columns, shape.kept.strides[shape.kept.rank - 1]);
            const Offsets starts = starts_of(formula, shape.kept, first_sum);
            Position position(space, chunk * sum_chunk * columns, formula.operand_count);
            run_with_fma(executor, [&](auto /*width*/) {
                for (int result = 0; result < formula.result_count; ++result) {
                    lanes[result].restart(columns, terms);
                }
                for (std::int64_t left = terms * columns; left > 0;
                     left -= block.next_count(left)) {
                    compute(executor, block, space, position, block.next_count(left), starts);
                    for (int result = 0; result < formula.result_count; ++result) {
                        lanes[result].add(block.result(result), block.next_count(left));
                    }
                }
                for (int result = 0; result < formula.result_count; ++result) {
                    lanes[result].fold_into(sums + (result * kept + first_sum) * chunks + chunk,
                                            chunks);
                }
            });
        }
    };
    for_ranges(executor.cpu_threads, kept / row * slices * chunks,
               ceil_div(elements_for_a_thread, length * ColumnLanes::most_columns), sum_range);
}

template void evaluate_on_cpu<float>(const Executor&, const Formula&, const OperandSpace&);
template void evaluate_on_cpu<double>(const Executor&, const Formula&, const OperandSpace&);
template void sum_rows_on_cpu<float>(const Executor&, const Formula&, const SumShape&, double*);
template void sum_rows_on_cpu<double>(const Executor&, const Formula&, const SumShape&, double*);
template void sum_columns_on_cpu<float>(const Executor&, const Formula&, const SumShape&, double*);
template void sum_columns_on_cpu<double>(const Executor&, const Formula&, const SumShape&, double*);

}  // namespace twinrun::kernels::portable
