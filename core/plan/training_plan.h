#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

enum class DeviceChoice : std::uint8_t { automatic, cpu, cuda };
constexpr auto names_of(DeviceChoice /*tag*/) {
    return enum_names("auto", "cpu", "cuda");
}

/// One run of a built-in experiment: the arguments of twinrun-train.
struct TrainingPlan {
    std::string experiment;
    std::optional<std::int64_t> steps;
    std::uint64_t seed = 0;
    DeviceChoice device = DeviceChoice::automatic;
    std::filesystem::path data;  ///< A folder of IDX files; empty for generated data.
    std::map<std::string, std::string> options;

    /// Takes "NAME=VALUE".
    void set(std::string_view assignment);

    /// This plan with every default filled in. Throws if anything in it cannot be run.
    [[nodiscard]] TrainingPlan checked() const;

    /// An option of a checked plan.
    [[nodiscard]] double number(const std::string& option) const;

    [[nodiscard]] std::vector<std::string> to_arguments() const;
    static TrainingPlan from_arguments(std::span<const std::string> arguments);
};

/// The value of an option such as --seed.
std::uint64_t parse_whole_number(std::string_view text, const std::string& option);
StepIndex parse_step(const std::string& text, const std::string& option);

/// Reads "FIRST:LAST", of which either end may be left out.
StepRange parse_range(const std::string& text, const std::string& option);

}  // namespace twinrun
