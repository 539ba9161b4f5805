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
    /// The most elements of a block, which is a multiple of `sum_lanes`. Longer blocks spend less
    /// on picking instructions, but the values of all instructions should fit in the cache.
    static int capacity_for(const Formula& formula) {
        const int halvings =
            static_cast<int>(formula.length > 8) + static_cast<int>(formula.length > 20);
        return largest_capacity >> halvings;
    }

    /// No block will have more than `longest` elements.
    FormulaBlock(const Formula& formula, std::int64_t longest)
        : formula_(&formula), capacity_(capacity_for(formula)) {
        for (int at = 0; at < formula.length; ++at) {
            const auto& [opcode, inputs] = formula.instructions[at];
            values_[at] = own_values(at);
            if (opcode == Opcode::constant) {
                std::fill_n(own_values(at), next_count(longest),
                            static_cast<T>(formula.constants[inputs[0]]));
            }
        }
    }

    [[nodiscard]] int next_count(std::int64_t left) const {
        return static_cast<int>(std::min<std::int64_t>(left, capacity_));
    }

    /// Computes the next `count` elements of the space, and moves `position` past them. The
    /// operands' offsets count from `starts`.
    void compute(const OperandSpace& space, Odometer<Formula::most_operands>& position, int count,
                 const OperandSpace::Offsets& starts) {
        space_ = &space;
        count_ = count;
        patch_count_ = 0;
        for (int done = 0; done < count; ++patch_count_) {
            Patch& patch = patches_[patch_count_];
            patch.first = done;
            patch.length =
                static_cast<int>(std::min<std::int64_t>(position.rest_of_row(), count - done));
            patch.rows = patch.length < space.inner_size()
                             ? 1
                             : static_cast<int>(std::min<std::int64_t>(
                                   position.rest_of_rows(), (count - done) / patch.length));
            for (int operand = 0; operand < formula_->operand_count; ++operand) {
                patch.offsets[operand] = starts[operand] + position.offset(operand);
            }
            position.skip_rows(patch.rows - 1);
            position.advance(patch.length);
            done += patch.rows * patch.length;
        }
        for (int at = 0; at < formula_->length; ++at) {
            const Instruction& instruction = formula_->instructions[at];
            if (instruction.opcode == Opcode::load) {
                values_[at] = load(instruction.inputs[0], own_values(at));
            } else {
                apply(instruction, own_values(at));
            }
        }
    }

    [[nodiscard]] const T* result(int number) const { return values_[formula_->results[number]]; }

    /// Writes a result to the operand of the same number.
    void store(int number) const {
        const std::int64_t stride = space_->inner_stride(number);
        with_rounding_to<T>(formula_->operands[number], [&](auto round, auto* cells) {
            for_each_row(number, [&](int first, int length, std::int64_t offset) {
                const T* const from = result(number) + first;
                if (stride == 1) {
                    copy(length, [=, to = cells + offset](int at) { to[at] = round(from[at]); });
                    return;
                }
                for (int at = 0; at < length; ++at) {
                    cells[offset + at * stride] = round(from[at]);
                }
            });
        });
    }

private:
    static constexpr int largest_capacity = 4096 / sizeof(T);
    static constexpr int slack = 64 / sizeof(T);

    /// Elements along the innermost dimension, or several whole rows of those.
    struct Patch {
        int first;
        int length;
        int rows;
        OperandSpace::Offsets offsets;
    };

    T* own_values(int instruction) { return &own_values_[instruction * (capacity_ + slack)]; }

    static void for_each(int first, int end, auto body) {
#pragma omp simd
        for (int at = first; at < end; ++at) {
            body(at);
        }
    }

    /// A row's last vector overlaps the one before it, which costs less than a tail of single
    /// elements.
    static void copy(int length, auto copy_element) {
        const int whole = length < 16 ? length : length / 16 * 16;
        for_each(0, whole, copy_element);
        if (whole < length) {
            for_each(0, 16, [=](int at) { copy_element(length - 16 + at); });
        }
    }

    [[nodiscard]] std::int64_t row_stride(int operand) const {
        return space_->rank < 2 ? 0 : space_->strides[space_->rank - 2][operand];
    }

    [[nodiscard]] bool is_contiguous(int operand) const {
        bool holds = space_->inner_stride(operand) == 1;
        for (int at = 0; holds && at < patch_count_; ++at) {
            const Patch& patch = patches_[at];
            holds = patch.offsets[operand] == patches_[0].offsets[operand] + patch.first &&
                    (patch.rows == 1 || row_stride(operand) == patch.length);
        }
        return holds;
    }

    void for_each_row(int operand, const auto& body) const {
        const bool is_one = is_contiguous(operand);
        const std::int64_t stride = row_stride(operand);
        for (int at = 0; at < (is_one ? 1 : patch_count_); ++at) {
            const Patch& patch = patches_[at];
            const int length = is_one ? count_ : patch.length;
            for (int row = 0; row < (is_one ? 1 : patch.rows); ++row) {
                body(patch.first + row * length, length, patch.offsets[operand] + row * stride);
            }
        }
    }

    /// Returns where the values are, which is in the operand itself if they need no change.
    const T* load(int number, T* own) const {
        const Operand& operand = formula_->operands[number];
        if (operand.type == formula_->type && is_contiguous(number)) {
            return static_cast<const T*>(operand.data) + patches_[0].offsets[number];
        }
        const std::int64_t stride = space_->inner_stride(number);
        visit_element(operand.type, [&]<class Element>(Element /*element*/) {
            const auto* const data = static_cast<const Element*>(operand.data);
            if (stride == 0) {
                for_each_row(number, [=](int first, int length, std::int64_t offset) {
                    fill(own + first, length, loaded<T>(data[offset]));
                });
            } else if (stride == 1) {
                for_each_row(number, [=](int first, int length, std::int64_t offset) {
                    copy(length, [to = own + first, from = data + offset](int at) {
                        to[at] = loaded<T>(from[at]);
                    });
                });
            } else {
                for_each_row(number, [=](int first, int length, std::int64_t offset) {
                    for (int at = 0; at < length; ++at) {
                        own[first + at] = loaded<T>(data[offset + at * stride]);
                    }
                });
            }
        });
        return own;
    }

    /// Writes whole vectors. The next row overwrites the excess, or it lands in the slack.
    static void fill(T* to, int length, T value) {
        for (int done = 0; done < length; done += slack) {
            std::fill_n(to + done, slack, value);
        }
    }

    void apply(const Instruction& instruction, T* to) const {
        with_function_of<T>(instruction.opcode, [&](auto function) {
            const T* const a = values_[instruction.inputs[0]];
            const T* const b = values_[instruction.inputs[1]];
            const T* const c = values_[instruction.inputs[2]];
            for_each(0, count_, [=](int at) { to[at] = function(a[at], b[at], c[at]); });
        });
    }

    alignas(64) std::array<T, std::size_t{Formula::most_instructions} *
                                  (largest_capacity / 4 + slack)> own_values_;
    const Formula* formula_;
    const OperandSpace* space_ = nullptr;
    int capacity_;
    int count_ = 0;
    int patch_count_ = 0;
    std::array<const T*, Formula::most_instructions> values_;
    /// No dimension has size 1, so a patch in a block's middle has two rows of two at least.
    std::array<Patch, largest_capacity / 4 + 4> patches_;
};

}  // namespace twinrun::kernels::portable
