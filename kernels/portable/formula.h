#pragma once

// A formula is a short list of instructions that is run for each element of some tensors. Every
// elementwise op, norm, softmax, loss and optimizer is one or a few of them, so that their
// arithmetic is written once, and one kernel on each device runs them all.
//
// Order of a sum
//   The terms are numbered in row-major order and cut into chunks of `sum_chunk`. In a chunk, term
//   i is added to lane i % `sum_lanes`, in float64. Then lane l + 16 is added to lane l, and so on
//   with 8, 4, 2 and 1. Rotating the lanes does not change that fold, so zeros before or after the
//   terms of a chunk, as from padding, do not change its sum.

#include <array>
#include <cstdint>

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"
#include "kernels/portable/index_space.h"

namespace twinrun::kernels::portable {

/// opcodes.h says what each one computes.
enum class Opcode : std::uint8_t {
    load,
    constant,
    add,
    subtract,
    multiply,
    divide,
    fma,
    negate,
    abs,
    copysign,
    sqrt,
    floor,
    rint,
    less,
    less_or_equal,
    equal,
    select,
    exp,
    expm1,
    log,
    log1p,
    pow,
    sin,
    cos,
    atan,
    tanh,
    erf,
    erfc,
    erfinv
};

/// Its inputs are the numbers of earlier instructions, or the number of an operand or a constant.
struct Instruction {
    Opcode opcode = Opcode::constant;
    std::array<std::uint8_t, 3> inputs{};
};

struct Operand {
    void* data = nullptr;
    ElementType type = ElementType::float32;
};

struct Formula {
    static constexpr int most_instructions = 96;
    static constexpr int most_constants = 24;
    static constexpr int most_operands = 12;
    static constexpr int most_results = 5;

    ElementType type = ElementType::float32;  ///< What it computes in: float32 or float64.
    int length = 0;
    int operand_count = 0;
    int result_count = 0;
    std::array<Instruction, most_instructions> instructions{};
    std::array<double, most_constants> constants{};
    std::array<Operand, most_operands> operands{};
    std::array<std::uint8_t, most_results> results{};  ///< Numbers of instructions.
};

using OperandSpace = IndexSpace<Formula::most_operands>;

constexpr int sum_lanes = 32;
constexpr std::int64_t sum_chunk = 8192;

struct SumShape {
    OperandSpace kept;
    OperandSpace summed;

    /// An empty sum has one chunk.
    [[nodiscard]] std::int64_t chunks() const {
        return summed.count() == 0 ? 1 : ceil_div(summed.count(), sum_chunk);
    }
};

/// Writes result r to operand r, which has a floating-point type, or uint8 for a truth value.
void evaluate(const Executor& executor, const Formula& formula, const OperandSpace& space);

/// Writes the sum of each chunk to `sums`, which is laid out as results × kept × chunks.
void sum_chunks(const Executor& executor, const Formula& formula, const SumShape& shape,
                double* sums);

}  // namespace twinrun::kernels::portable
