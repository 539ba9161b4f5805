#include "core/analysis/paths/op_trail.h"

#include <algorithm>

#include "core/analysis/dataflow.h"
#include "core/base/collect.h"

namespace twinrun {
namespace {

/// Follows one buffer through the ops of one run.
class BufferFollower {
public:
    BufferFollower(const StepDetail& detail, std::size_t run, BufferId buffer)
        : detail_(&detail), run_(run), buffer_(buffer) {}

    [[nodiscard]] std::optional<std::size_t> maker_before(std::size_t op, bool differs) const {
        std::optional<std::size_t> last;
        while (op-- > 0) {
            if (const Operand* const write = use_in(op, &OpRecord::outputs)) {
                if (!differs || detail_->ops[op].mark != OpMark::equal) {
                    return op;
                }
                last = last.value_or(op);
                if (write->fills_buffer) {
                    break;
                }
            }
        }
        return last;
    }

    [[nodiscard]] std::vector<std::size_t> readers_after(std::size_t op) const {
        std::vector<std::size_t> readers;
        while (++op < detail_->ops.size()) {
            if (use_in(op, &OpRecord::inputs) != nullptr) {
                readers.push_back(op);
            }
            if (const Operand* const write = use_in(op, &OpRecord::outputs);
                write != nullptr && write->fills_buffer) {
                break;
            }
        }
        return readers;
    }

    [[nodiscard]] std::optional<LayerKey> state() const {
        const std::vector<FoundState>& all = detail_->runs[run_].found_state;
        const auto found = std::ranges::find_if(
            all, [this](const FoundState& state) { return state.operand.buffer == buffer_; });
        return found == all.end() ? std::nullopt : std::optional(found->key);
    }

private:
    [[nodiscard]] const Operand* use_in(std::size_t op,
                                        std::vector<Operand> OpRecord::* side) const {
        const auto record = detail_->ops[op].records[run_];
        if (!record || buffer_ == BufferId::host) {
            return nullptr;
        }
        const std::vector<Operand>& operands = detail_->runs[run_].ops[*record].*side;
        const auto found = std::ranges::find(operands, buffer_, &Operand::buffer);
        return found == operands.end() ? nullptr : &*found;
    }

    const StepDetail* detail_;
    std::size_t run_;
    BufferId buffer_;
};

std::size_t leading_run(const OpDetail& op) {
    return op.records[0] ? 0 : 1;
}

OperandTrail follow(const StepDetail& detail, std::size_t op, bool is_result, std::size_t number) {
    OperandTrail trail{is_result, number};
    std::array<Operand, 2> matches{Operand{Hash::unread}, Operand{Hash::unread}};
    for (const std::size_t run : {0, 1}) {
        if (const auto index = detail.ops[op].records[run]) {
            const OpRecord& record = detail.runs[run].ops[*index];
            const std::vector<Operand>& operands = is_result ? record.outputs : record.inputs;
            matches[run] = number < operands.size() ? operands[number] : Operand();
            trail.layouts[run] = matches[run].layout;
        }
    }
    if (std::ranges::none_of(matches, [](const Operand& operand) {
            return operand.hash == Hash::unread || operand.hash == Hash::skipped;
        })) {
        trail.differs =
            matches[0].hash != matches[1].hash ||
            matches[0].layout->text_without_strides() != matches[1].layout->text_without_strides();
    }
    const std::size_t run = leading_run(detail.ops[op]);
    const BufferFollower follower(detail, run, matches[run].buffer);
    trail.state = follower.state();
    if (is_result) {
        trail.readers = follower.readers_after(op);
    } else {
        trail.maker = follower.maker_before(op, trail.differs.value_or(false));
    }
    return trail;
}

}  // namespace

std::vector<OperandTrail> trail_of(const StepDetail& detail, std::size_t op) {
    const OpRecord& record = detail.record_of(detail.ops[op]);
    std::vector<OperandTrail> trails;
    for (const bool is_result : {false, true}) {
        const std::vector<Operand>& operands = is_result ? record.outputs : record.inputs;
        for (std::size_t number = 0; number < operands.size(); ++number) {
            if (operands[number].hash != Hash::absent) {
                trails.push_back(follow(detail, op, is_result, number));
            }
        }
    }
    return trails;
}

std::vector<bool> reached_from(const StepDetail& detail, std::size_t op) {
    const OpDetail& start = detail.ops[op];
    const std::size_t run = leading_run(start);
    const auto in_run = Dataflow(detail.runs[run]).reached_from(start.records[run].value_or(0));
    return collect(detail.ops, [&](const OpDetail& each) {
        const auto record = each.records[run];
        return record && in_run[*record] &&
               (start.mark == OpMark::equal || each.mark != OpMark::equal);
    });
}

}  // namespace twinrun
