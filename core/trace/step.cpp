#include "core/trace/step.h"

#include <algorithm>

#include "core/base/checksum.h"

namespace twinrun {

std::size_t size_of(DType dtype) {
    // In the order of DType.
    static constexpr std::array<std::size_t, 11> sizes{0, 2, 2, 4, 8, 1, 1, 1, 2, 4, 8};
    static_assert(sizes.size() == names_of(DType{}).size());
    return sizes.at(static_cast<std::size_t>(dtype));
}

std::optional<std::size_t> byte_count(DType dtype, const std::vector<std::int64_t>& shape) {
    std::size_t count = size_of(dtype);
    if (count == 0) {
        return std::nullopt;
    }
    for (const std::int64_t size : shape) {
        if (size < 0 || __builtin_mul_overflow(count, size, &count)) {
            return std::nullopt;
        }
    }
    return count;
}

std::uint64_t call_of(const OpRecord& op) {
    std::uint64_t call = fold(op.name.digest(), static_cast<std::uint64_t>(op.scalars));
    for (const Operand& input : op.inputs) {
        call = fold(call, static_cast<std::uint64_t>(input.hash));
    }
    return call;
}

std::uint64_t task_of(const OpRecord& op) {
    std::uint64_t task = fold(fold(call_of(op), op.rank),
                              static_cast<std::uint64_t>(std::max(op.phase, Phase::forward)));
    for (const Operand& output : op.outputs) {
        // Two calls of `zero_` differ only in the layout of their outputs.
        task = fold(task, output.layout.symbol().digest());
    }
    return fold(task, static_cast<std::uint64_t>(op.generator));
}

std::uint64_t place_digest(const OpRecord& op) {
    return fold(op.name.digest(), op.site.module.digest() + static_cast<std::uint64_t>(op.phase));
}

bool was_skipped(const OpRecord& op) {
    return !op.outputs.empty() && op.outputs.front().hash == Hash::skipped;
}

bool has_large_model(const Step& step) {
    std::uint64_t weights = 0;
    for (const LayerRecord& layer : step.layers) {
        weights += layer.key.role == Role::parameter ? layer.operand.layout->element_count() : 0;
    }
    return weights > most_weights_of_a_small_model;
}

bool is_brief(const Step& step) {
    return std::ranges::any_of(step.layers, &LayerRecord::lacks_sketch);
}

bool is_emulated(const Step& step) {
    return step.may_be_emulated || std::ranges::any_of(step.ops, [](const OpRecord& op) {
               return op.kernel.mode == KernelMode::shuffled;
           });
}

}  // namespace twinrun
