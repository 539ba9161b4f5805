#include "kernels/portable/formula.h"

#include "kernels/device/buffer.h"
#include "kernels/portable/cpu/formula_loops.h"
#include "kernels/portable/formula_functors.h"
#include "kernels/portable/wide_types.h"

namespace twinrun::kernels::portable {
namespace {

/// Whether memory is read more nearly in order by going along a sum than across several.
bool runs_along_the_sum(const Formula& formula, const SumShape& shape) {
    int votes = 0;
    for (int operand = 0; operand < formula.operand_count; ++operand) {
        votes += static_cast<int>(shape.kept.inner_stride(operand) > 1) -
                 static_cast<int>(shape.summed.inner_stride(operand) > 1);
    }
    return shape.kept.inner_size() < 4 || (votes >= 0 && shape.summed.count() > 4);
}

}  // namespace

void evaluate(const Executor& executor, const Formula& formula, const OperandSpace& space) {
    visit_wide(formula.type, [&]<class T>(T /*element*/) {
        if (executor.runs_functors()) {
            launch(executor, space.count(), EvaluateElements<T>{formula, space});
        } else if (space.count() > 0) {
            evaluate_on_cpu<T>(executor, formula, space);
        }
    });
}

void sum_chunks(const Executor& executor, const Formula& formula, const SumShape& shape,
                double* sums) {
    const bool runs_along = runs_along_the_sum(formula, shape);
    const std::int64_t kept = shape.kept.count();
    const std::int64_t count = shape.summed.count();
    visit_wide(formula.type, [&]<class T>(T /*element*/) {
        if (!executor.runs_functors() && kept * count > 0) {
            (runs_along ? sum_rows_on_cpu<T> : sum_columns_on_cpu<T>)(executor, formula, shape,
                                                                      sums);
            return;
        }
        LaneSums lanes{nullptr, kept, shape.chunks(), std::min<std::int64_t>(count, sum_lanes),
                       runs_along};
        const Buffer memory(executor, formula.result_count * lanes.count() * sizeof(double));
        lanes.data = memory.as<double>();
        launch(executor, lanes.count(), SumLanes<T>{formula, shape, lanes});
        launch(executor, formula.result_count * kept * lanes.chunks, FoldLanes{lanes, sums});
    });
}

}  // namespace twinrun::kernels::portable
