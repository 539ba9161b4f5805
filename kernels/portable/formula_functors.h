#pragma once

// The work items that run a formula on a GPU. formula.h states the order of a sum.

#include "kernels/portable/opcodes.h"

namespace twinrun::kernels::portable {

template <class T>
using FormulaValues = std::array<T, Formula::most_instructions>;

/// Runs the instructions for the element that `offset_of(operand)` finds.
template <class T, class OffsetOf>
void run_instructions(const Formula& formula, FormulaValues<T>& values, const OffsetOf& offset_of) {
    for (int at = 0; at < formula.length; ++at) {
        const auto& [opcode, inputs] = formula.instructions[at];
        if (opcode == Opcode::constant) {
            values[at] = static_cast<T>(formula.constants[inputs[0]]);
        } else if (opcode == Opcode::load) {
            const Operand& operand = formula.operands[inputs[0]];
            const std::int64_t offset = offset_of(inputs[0]);
            values[at] = visit_element(operand.type, [&]<class Element>(Element /*element*/) {
                return loaded<T>(static_cast<const Element*>(operand.data)[offset]);
            });
        } else {
            const T a = values[inputs[0]];
            const T b = values[inputs[1]];
            const T c = values[inputs[2]];
            with_function_of<T>(opcode, [&](auto function) { values[at] = function(a, b, c); });
        }
    }
}

template <class T>
struct EvaluateElements {
    Formula formula;
    OperandSpace space;

    void operator()(std::int64_t item) const {
        FormulaValues<T> values;
        run_instructions(formula, values,
                         [&](int operand) { return space.offset_of(item, operand); });
        for (int result = 0; result < formula.result_count; ++result) {
            with_rounding_to<T>(formula.operands[result], [&](auto round, auto* cells) {
                cells[space.offset_of(item, result)] = round(values[formula.results[result]]);
            });
        }
    }
};

/// The lanes' sums before they are folded. Neighbouring work items should read neighbouring memory,
/// so either the lanes or the kept positions count fastest.
struct LaneSums {
    double* data;
    std::int64_t kept;
    std::int64_t chunks;
    std::int64_t lanes;  ///< Fewer than `sum_lanes` if the sum has fewer terms.
    bool lanes_count_fastest;

    [[nodiscard]] std::int64_t count() const { return kept * chunks * lanes; }
    [[nodiscard]] std::int64_t item_of(std::int64_t position, std::int64_t chunk,
                                       std::int64_t lane) const {
        return chunk * kept * lanes +
               (lanes_count_fastest ? position * lanes + lane : lane * kept + position);
    }
};

template <class T>
struct SumLanes {
    Formula formula;
    SumShape shape;
    LaneSums sums;

    void operator()(std::int64_t item) const {
        const std::int64_t chunk = item / (sums.kept * sums.lanes);
        const std::int64_t rest = item % (sums.kept * sums.lanes);
        const std::int64_t lane = sums.lanes_count_fastest ? rest % sums.lanes : rest / sums.kept;
        const std::int64_t position =
            sums.lanes_count_fastest ? rest / sums.lanes : rest % sums.kept;
        OperandSpace::Offsets starts;
        for (int operand = 0; operand < formula.operand_count; ++operand) {
            starts[operand] = shape.kept.offset_of(position, operand);
        }
        const std::int64_t count = shape.summed.count();
        const std::int64_t end = (chunk + 1) * sum_chunk < count ? (chunk + 1) * sum_chunk : count;
        std::array<double, Formula::most_results> totals{};
        FormulaValues<T> values;
        for (std::int64_t term = chunk * sum_chunk + lane; term < end; term += sum_lanes) {
            run_instructions(formula, values, [&](int operand) {
                return starts[operand] + shape.summed.offset_of(term, operand);
            });
            for (int result = 0; result < formula.result_count; ++result) {
                totals[result] += values[formula.results[result]];
            }
        }
        for (int result = 0; result < formula.result_count; ++result) {
            sums.data[result * sums.count() + item] = totals[result];
        }
    }
};

template <int Half = sum_lanes / 2>
double folded(std::array<double, sum_lanes>& lanes) {
    for (int lane = 0; lane < Half; ++lane) {
        lanes[lane] += lanes[lane + Half];
    }
    if constexpr (Half > 1) {
        return folded<Half / 2>(lanes);
    } else {
        return lanes[0];
    }
}

struct FoldLanes {
    LaneSums sums;
    double* chunk_sums;

    void operator()(std::int64_t item) const {
        const double* const own_sums = sums.data + item / (sums.kept * sums.chunks) * sums.count();
        std::array<double, sum_lanes> lanes{};
        for (int lane = 0; lane < sums.lanes; ++lane) {
            lanes[lane] =
                own_sums[sums.item_of(item / sums.chunks % sums.kept, item % sums.chunks, lane)];
        }
        chunk_sums[item] = folded(lanes);
    }
};

}  // namespace twinrun::kernels::portable
