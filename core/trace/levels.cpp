#include "core/trace/levels.h"

#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "core/base/checksum.h"

namespace twinrun {
namespace {

/// Python reports these, so they are seen without a tap on the ops.
bool is_seen_at_every_level(const OpRecord& op) {
    return op.name.text() == pseudo_ops::batch || is_read_out(op.name.text());
}

void drop_ops(Step& step) {
    std::vector<std::uint32_t> kept_before{0};
    for (const OpRecord& op : step.ops) {
        kept_before.push_back(kept_before.back() + (is_seen_at_every_level(op) ? 1 : 0));
    }
    const auto renumber = [&](auto& records) {
        for (auto& record : records) {
            record.ops_before =
                kept_before[std::min<std::size_t>(record.ops_before, step.ops.size())];
        }
    };
    renumber(step.layers);
    renumber(step.found_state);
    renumber(step.events);
    std::erase_if(step.ops, std::not_fn(is_seen_at_every_level));
    std::erase_if(step.events, [](const Event& event) { return event.kind == EventKind::kernel; });
}

/// One rank's tensors of one role, taken as one long vector.
class Concatenation {
public:
    void add(const LayerRecord& part) {
        const std::uint64_t place = fold(0, ++parts_);
        hash_ = fold(hash_, static_cast<std::uint64_t>(part.operand.hash));
        elements_ += part.operand.layout->element_count();
        lacks_sketch_ |= part.lacks_sketch;
        sum_of_squares_ += part.summary.norm * part.summary.norm;
        summary_.nan_count += part.summary.nan_count;
        summary_.infinity_count += part.summary.infinity_count;
        // Each part gets its own signs, or equal differences in two parts could add up or cancel.
        for (std::size_t sum = 0; sum < summary_.sketch.size(); ++sum) {
            summary_.sketch[sum] += part.summary.sketch[sum] * ((place >> sum & 1U) == 0 ? 1 : -1);
        }
    }

    [[nodiscard]] LayerRecord record(Rank rank, Role role, std::uint32_t ops_before) const {
        LayerRecord whole{
            .key = {LayerName({.name = role == Role::buffer ? "all buffers" : "all weights",
                               .rank = rank}),
                    role},
            .ops_before = ops_before,
            .operand = {static_cast<Hash>(hash_),
                        Layout({"joined", std::vector{static_cast<std::int64_t>(elements_)}})},
            .dtype = DType::other,
            .summary = summary_,
            .lacks_sketch = lacks_sketch_};
        whole.summary.norm = std::sqrt(sum_of_squares_);
        return whole;
    }

private:
    std::uint64_t parts_ = 0;
    std::uint64_t hash_ = 0;
    std::uint64_t elements_ = 0;
    double sum_of_squares_ = 0;
    Summary summary_;
    bool lacks_sketch_ = false;
};

void keep_losses_and_state(Step& step) {
    std::map<std::pair<Rank, Role>, Concatenation> wholes;
    std::vector<LayerRecord> kept;
    for (LayerRecord& layer : step.layers) {
        const Role role = layer.key.role;
        if (role == Role::optimizer_state && !step.is_tail) {
            continue;  // Optimizer state is large, and a difference in it soon reaches the weights.
        }
        if (role == Role::parameter) {
            step.final_weights = step.final_weights + layer.operand.hash;
        }
        // The tail comes once a run, so it can afford a record for each tensor. An unread tensor
        // also keeps its record, so that the report can list it.
        if (is_state(role) && !step.is_tail && layer.operand.hash != Hash::unread) {
            wholes[{layer.key.name->rank, role}].add(layer);
        } else if (is_state(role) || role == Role::loss) {
            layer.tensor = nullptr;
            kept.push_back(std::move(layer));
        }
    }
    for (const auto& [key, whole] : wholes) {
        kept.push_back(
            whole.record(key.first, key.second, static_cast<std::uint32_t>(step.ops.size())));
    }
    step.layers = std::move(kept);
    if (step.index > 0) {
        step.found_state.clear();  // Step 0 keeps it, to show whether the run resumes another.
    }
}

}  // namespace

void coarsen(Step& step, Level level) {
    if (step.level <= level) {
        return;
    }
    step.may_be_emulated = is_emulated(step);
    step.level = level;
    drop_ops(step);
    if (level == Level::state) {
        keep_losses_and_state(step);
    }
}

}  // namespace twinrun
