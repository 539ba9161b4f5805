#include "core/plan/probe_settings.h"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/base/text.h"

namespace twinrun {
namespace {

constexpr const char* kernels_variable = "TWINRUN_KERNELS";
constexpr const char* schedule_seed_variable = "TWINRUN_SCHEDULE_SEED";
constexpr const char* tensors_variable = "TWINRUN_TENSORS";
constexpr const char* budget_variable = "TWINRUN_BUDGET";
constexpr const char* steps_variable = "TWINRUN_STEPS";
constexpr const char* replay_op_variable = "TWINRUN_REPLAY_OP";
constexpr const char* replay_call_variable = "TWINRUN_REPLAY_CALL";
constexpr const char* only_times_variable = "TWINRUN_ONLY_TIMES";

}  // namespace

Environment current_environment() {
    Environment environment;
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
            environment.emplace(text.substr(0, equals), text.substr(equals + 1));
        }
    }
    return environment;
}

std::uint64_t parse_budget(std::string_view text) {
    static const std::map<std::string, double> units{
        {"", 0x1p20},    {"b", 1},    {"k", 0x1p10}, {"kib", 0x1p10}, {"kb", 1e3}, {"m", 0x1p20},
        {"mib", 0x1p20}, {"mb", 1e6}, {"g", 0x1p30}, {"gib", 0x1p30}, {"gb", 1e9}};
    const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    std::string suffix = lower_case(std::string(text.substr(digits)));
    std::erase(suffix, ' ');
    const auto number = parse_number<double>(text.substr(0, digits));
    const auto unit = units.find(suffix);
    if (!number || unit == units.end() || *number * unit->second > 0x1p53) {
        throw Error("'" + std::string(text) + "' is no budget; give a size such as 256MiB or 2GB.");
    }
    return static_cast<std::uint64_t>(*number * unit->second);
}

ProbeSettings ProbeSettings::from(const Environment& environment) {
    ProbeSettings settings{.schedule_seed = fresh_schedule_seed()};
    for (const auto& [name, value] : environment) {
        if (name == journal_variable) {
            settings.journal = value;
        } else if (name == kernels_variable) {
            settings.kernels = KernelPlan::parse(value);
        } else if (name == tensors_variable) {
            settings.tensors.policy = parse_enum<TensorPolicy>(value, "tensor policy");
        } else if (name == budget_variable) {
            settings.tensors.budget = parse_budget(value);
        } else if (name == steps_variable) {
            settings.steps = parse_number<std::int64_t>(value).value_or(0);
        } else if (name == replay_op_variable) {
            settings.replay.op = value;
        } else if (name == replay_call_variable) {
            settings.replay.call = parse_number<std::uint64_t>(value).value_or(0);
        } else if (name == only_times_variable) {
            settings.only_times = !value.empty();
        } else if (name == schedule_seed_variable) {
            const auto seed = parse_number<std::uint64_t>(value);
            if (!seed) {
                throw Error(std::string(schedule_seed_variable) + " must be a whole number.");
            }
            settings.schedule_seed = *seed;
        }
    }
    return settings;
}

Environment ProbeSettings::to_environment() const {
    return {{journal_variable, journal.string()},
            {kernels_variable, kernels.text()},
            {schedule_seed_variable, std::to_string(schedule_seed)},
            {steps_variable, std::to_string(steps)},
            {replay_op_variable, replay.op},
            {replay_call_variable, std::to_string(replay.call)},
            {only_times_variable, only_times ? "1" : ""},
            {tensors_variable, name_of(tensors.policy)},
            {budget_variable, std::to_string(tensors.budget) + "B"}};
}

std::uint64_t fresh_schedule_seed() {
    // 32 bits: short enough to type, and exact in every JSON reader.
    return std::random_device()();
}

}  // namespace twinrun
