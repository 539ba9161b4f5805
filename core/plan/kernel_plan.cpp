#include "core/plan/kernel_plan.h"

#include <ranges>

#include "core/base/text.h"
#include "core/plan/switchable_ops.h"

namespace twinrun {
namespace {

bool has_mode(std::string_view op, KernelMode mode) {
    return find_switchable_op(op) != nullptr ||
           (is_delegated_op(op) &&
            (mode == KernelMode::stock || mode == KernelMode::deterministic));
}

std::string checked_op(const std::string& name, KernelMode mode) {
    const std::string op = name.find("::") == std::string::npos ? "aten::" + name : name;
    if (!has_mode(op, mode) && mode != KernelMode::portable) {
        throw Error("There is no " + name_of(mode) + " kernel for '" + name +
                    "'; `twinrun doctor` lists the switchable ops.");
    }
    return switch_name(op);
}

}  // namespace

KernelPlan KernelPlan::parse(std::string_view text) {
    KernelPlan plan;
    if (text.empty()) {
        return plan;
    }
    for (const std::string& part : split(text, ',')) {
        const std::size_t equals = part.find('=');
        const bool names_op = equals != std::string::npos;
        const auto mode =
            parse_enum<KernelMode>(names_op ? part.substr(equals + 1) : part, "kernel mode");
        const KernelMode kept =
            names_op ? plan.by_op.try_emplace(checked_op(part.substr(0, equals), mode), mode)
                           .first->second
                     : plan.others.emplace(plan.others.value_or(mode));
        if (kept != mode) {
            throw Error("'" + std::string(text) + "' asks for two modes of one kernel; keep one.");
        }
    }
    if (plan.uses(KernelMode::portable) && !plan.by_op.empty()) {
        throw Error("The portable kernels replace all ops or none; write `portable` alone.");
    }
    return plan;
}

std::string KernelPlan::text() const {
    std::vector<std::string> parts;
    if (others) {
        parts.push_back(name_of(*others));
    }
    for (const auto& [op, mode] : by_op) {
        if (mode != others) {
            parts.push_back(op + "=" + name_of(mode));
        }
    }
    return join(parts, ",");
}

KernelMode KernelPlan::mode_of(std::string_view op) const {
    if (is_portable()) {
        return KernelMode::portable;
    }
    auto chosen = by_op.find(switch_name(op));
    if (chosen == by_op.end() && op.starts_with("aten::_scaled_dot_product_")) {
        // The attention backend that replaces cuDNN's has to be deterministic too.
        chosen = by_op.find(std::string(cudnn_attention_backward));
    }
    const KernelMode mode =
        chosen != by_op.end() ? chosen->second : others.value_or(KernelMode::stock);
    return has_mode(op, mode) ? mode : KernelMode::stock;
}

bool KernelPlan::uses(KernelMode mode) const {
    return others == mode || std::ranges::count(std::views::values(by_op), mode) > 0;
}

KernelPlan KernelPlan::without_races() const {
    KernelPlan plan = *this;
    std::erase_if(plan.by_op, [](const auto& entry) { return races_on_purpose(entry.second); });
    if (plan.others != KernelMode::deterministic && !is_portable()) {
        plan.others.reset();
    }
    return plan;
}

KernelPlan KernelPlan::with(const KernelPlan& changes) const {
    KernelPlan changed = changes;
    if (!changes.others && is_portable()) {
        return *this;
    }
    if (!changes.others) {
        changed.others = others;
        changed.by_op.insert(by_op.begin(), by_op.end());
    }
    return changed;
}

}  // namespace twinrun
