#include "core/workflows/origin_op.h"

#include <algorithm>

namespace twinrun {
namespace {

bool is_in_the_same_place(const OpRecord& op, const OpAddress& address) {
    return place_digest(op) == address.place && op.rank == address.rank;
}

}  // namespace

OpAddress address_of(const OpRecord& op, const Step& step) {
    OpAddress address{step.index, place_digest(op), 0, op.rank};
    address.call = std::count_if(step.ops.data(), &op, [&](const OpRecord& earlier) {
        return is_in_the_same_place(earlier, address);
    });
    return address;
}

const OpRecord* find_op(const Step& step, OpAddress address) {
    const auto found = std::ranges::find_if(step.ops, [&](const OpRecord& op) {
        return is_in_the_same_place(op, address) && address.call-- == 0;
    });
    return found == step.ops.end() ? nullptr : &*found;
}

OpPointers ops_of(const Finding& origin, const StepDetail& detail) {
    const auto place = origin.op == pseudo_ops::unwritten ? std::nullopt : detail.find_op(origin);
    const auto [in_a, in_b] = place ? detail.ops[*place].records : IndexInEachRun();
    if (!in_a || !in_b) {
        return {};
    }
    const OpPointers ops{&detail.runs[0].ops[*in_a], &detail.runs[1].ops[*in_b]};
    return was_skipped(*ops[0]) || was_skipped(*ops[1]) ? OpPointers() : ops;
}

std::vector<Hash> hashes_of(const OpRecord& op) {
    std::vector<Hash> hashes;
    for (const auto* operands : {&op.inputs, &op.outputs}) {
        std::ranges::transform(*operands, std::back_inserter(hashes), &Operand::hash);
    }
    return hashes;
}

}  // namespace twinrun
