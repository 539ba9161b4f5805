#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/trace/step.h"

namespace twinrun {

/// Which kernel each switchable op uses: the value of `--kernels`.
struct KernelPlan {
    std::optional<KernelMode> others;  ///< Empty leaves the choice to the program that runs.
    std::map<std::string, KernelMode, std::less<>> by_op;

    /// Takes "MODE", "OP=MODE", or several of these with commas between.
    static KernelPlan parse(std::string_view text);

    [[nodiscard]] std::string text() const;

    /// `stock` for an op that lacks the chosen mode, and where nothing was chosen.
    [[nodiscard]] KernelMode mode_of(std::string_view op) const;

    /// That mode is for all ops or for none.
    [[nodiscard]] bool is_portable() const { return others == KernelMode::portable; }

    /// Whether it asks for that mode, for any op.
    [[nodiscard]] bool uses(KernelMode mode) const;

    /// This plan, with `changes` overriding its choices.
    [[nodiscard]] KernelPlan with(const KernelPlan& changes) const;

    /// This plan without the modes that race on purpose, as suits real training.
    [[nodiscard]] KernelPlan without_races() const;

    bool operator==(const KernelPlan&) const = default;
};

}  // namespace twinrun
