#pragma once

// Runs a formula on a block of elements at a time. Each instruction is one vectorised loop over
// values that stay in the first cache, so a long formula still reads and writes memory once.

#include "kernels/device/instruction_sets.h"
#include "kernels/portable/cpu/odometer.h"
#include "kernels/portable/opcodes.h"

namespace twinrun::kernels::portable {

template <class T>
class FormulaBlock {
public:
    static constexpr int capacity = 1024 / sizeof(T);

    /// No block will have more than `longest` elements.
    FormulaBlock(const Formula& formula, std::int64_t longest) : formula_(&formula) {
        for (int at = 0; at < formula.length; ++at) {
            const auto& [opcode, inputs] = formula.instructions[at];
            values_[at] = own_values_[at].data();
            if (opcode == Opcode::constant) {
                std::fill_n(own_values_[at].data(), std::min<std::int64_t>(longest, capacity),
                            static_cast<T>(formula.constants[inputs[0]]));
            }
        }
    }

    /// Computes the next `count` elements of the space, and moves `position` past them. The
    /// operands' offsets count from `starts`.
    void compute(const OperandSpace& space, Odometer<Formula::most_operands>& position, int count,
                 const OperandSpace::Offsets& starts) {
        space_ = &space;
        count_ = count;
        run_count_ = 0;
        for (int done = 0; done < count; ++run_count_) {
            Run& run = runs_[run_count_];
            run.first = done;
            run.length =
                static_cast<int>(std::min<std::int64_t>(position.rest_of_row(), count - done));
            for (int operand = 0; operand < formula_->operand_count; ++operand) {
                run.offsets[operand] = starts[operand] + position.offset(operand);
            }
            position.advance(run.length);
            done += run.length;
        }
        for (int at = 0; at < formula_->length; ++at) {
            const Instruction& instruction = formula_->instructions[at];
            if (instruction.opcode == Opcode::load) {
                values_[at] = load(instruction.inputs[0], own_values_[at].data());
            } else {
                apply(instruction, own_values_[at].data());
            }
        }
    }

    [[nodiscard]] const T* result(int number) const { return values_[formula_->results[number]]; }

    /// Writes a result to the operand of the same number.
    void store(int number) const {
        const std::int64_t stride = space_->inner_stride(number);
        with_rounding_to<T>(formula_->operands[number], [&](auto round, auto* cells) {
            for_each_run(number, [&](int first, int length, std::int64_t offset) {
                const T* const from = result(number) + first;
                if (stride == 1) {
                    for_each(length, [&](int at) { cells[offset + at] = round(from[at]); });
                    return;
                }
                for (int at = 0; at < length; ++at) {
                    cells[offset + at * stride] = round(from[at]);
                }
            });
        });
    }

private:
    /// Elements that follow each other along the innermost dimension.
    struct Run {
        int first;
        int length;
        OperandSpace::Offsets offsets;
    };

    static void for_each(int count, const auto& body) {
#pragma GCC ivdep
        for (int at = 0; at < count; ++at) {
            body(at);
        }
    }

    [[nodiscard]] bool is_contiguous(int operand) const {
        bool holds = space_->inner_stride(operand) == 1;
        for (int run = 1; holds && run < run_count_; ++run) {
            holds = runs_[run].offsets[operand] == runs_[0].offsets[operand] + runs_[run].first;
        }
        return holds;
    }

    void for_each_run(int operand, const auto& body) const {
        const bool is_one = is_contiguous(operand);
        for (int run = 0; run < (is_one ? 1 : run_count_); ++run) {
            body(runs_[run].first, is_one ? count_ : runs_[run].length,
                 runs_[run].offsets[operand]);
        }
    }

    /// Returns where the values are, which is in the operand itself if they need no change.
    const T* load(int number, T* own) const {
        const Operand& operand = formula_->operands[number];
        if (operand.type == formula_->type && is_contiguous(number)) {
            return static_cast<const T*>(operand.data) + runs_[0].offsets[number];
        }
        const std::int64_t stride = space_->inner_stride(number);
        visit_element(operand.type, [&]<class Element>(Element /*element*/) {
            for_each_run(number, [&](int first, int length, std::int64_t offset) {
                const Element* const from = static_cast<const Element*>(operand.data) + offset;
                T* const to = own + first;
                if (stride == 0) {
                    fill(to, length, loaded<T>(*from));
                } else if (stride == 1) {
                    for_each(length, [&](int at) { to[at] = loaded<T>(from[at]); });
                } else {
                    for (int at = 0; at < length; ++at) {
                        to[at] = loaded<T>(from[at * stride]);
                    }
                }
            });
        });
        return own;
    }

    /// Writes whole vectors. The next run overwrites the excess, or it lands in the slack.
    static void fill(T* to, int length, T value) {
        for (int done = 0; done < length; done += slack) {
            for_each(slack, [&](int at) { to[done + at] = value; });
        }
    }

    void apply(const Instruction& instruction, T* to) const {
        with_function_of<T>(instruction.opcode, [&](auto function) {
            const T* const a = values_[instruction.inputs[0]];
            const T* const b = values_[instruction.inputs[1]];
            const T* const c = values_[instruction.inputs[2]];
            for_each(count_, [=](int at) { to[at] = function(a[at], b[at], c[at]); });
        });
    }

    static constexpr int slack = 64 / sizeof(T);

    const Formula* formula_;
    const OperandSpace* space_ = nullptr;
    int count_ = 0;
    int run_count_ = 0;
    std::array<const T*, Formula::most_instructions> values_;
    alignas(64) std::array<std::array<T, capacity + slack>, Formula::most_instructions> own_values_;
    std::array<Run, capacity> runs_;
};

}  // namespace twinrun::kernels::portable
