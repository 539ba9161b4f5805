#include "core/plan/probe_settings.h"

#include <unistd.h>

#include <fstream>
#include <random>
#include <span>

#include "core/base/collect.h"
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
constexpr const char* twin_began_variable = "TWINRUN_TWIN_BEGAN";
constexpr const char* twin_ended_variable = "TWINRUN_TWIN_ENDED";
constexpr const char* receipt_variable = "TWINRUN_RECEIPT";
constexpr const char* sketched_steps_variable = "TWINRUN_SKETCHED_STEPS";
constexpr const char* control_variable = "TWINRUN_CONTROL";
constexpr const char* level_variable = "TWINRUN_LEVEL";
constexpr const char* detail_variable = "TWINRUN_DETAIL";
constexpr const char* op_steps_variable = "TWINRUN_OP_STEPS";
constexpr const char* stored_step_variable = "TWINRUN_STORED_STEP";
constexpr const char* kept_op_variable = "TWINRUN_KEPT_OP";
constexpr const char* seed_shift_variable = "TWINRUN_SEED_SHIFT";
constexpr const char* edits_variable = "TWINRUN_EDITS";
constexpr const char* trial_variable = "TWINRUN_TRIAL";
constexpr const char* resumes_variable = "TWINRUN_RESUMES";
constexpr const char* copy_requests_variable = "TWINRUN_COPY_REQUESTS";
constexpr const char* tapes_variable = "TWINRUN_TAPES";
constexpr const char* identities_variable = "TWINRUN_FOLLOWS_IDENTITIES";
constexpr const char* variables_variable = "TWINRUN_FOLLOWS_VARIABLES";
constexpr const char* revision_variable = "TWINRUN_REVISION";
constexpr const char* widens_variable = "TWINRUN_WIDENS";
constexpr const char* graft_part_variable = "TWINRUN_GRAFT_PART";
constexpr const char* graft_folder_variable = "TWINRUN_GRAFT_FOLDER";
constexpr const char* graft_step_variable = "TWINRUN_GRAFT_STEP";
constexpr const char* pin_prefix = "TWINRUN_PIN_";

/// The file holds each setting's name and value, each followed by a NUL.
/// python/twinrun/probe/settings.py reads it too.
std::filesystem::path file_beside(std::filesystem::path journal) {
    return journal.replace_extension(".settings");
}

/// Reads "FIRST:LAST".
std::optional<StepRange> steps_in(const std::string& text) {
    const std::vector<std::string> ends = split(text, ':');
    const auto end = [&](std::size_t at) { return parse_number<StepIndex>(ends[at]).value_or(0); };
    return ends.size() == 2 ? std::optional(StepRange{end(0), end(1)}) : std::nullopt;
}

std::string text_of(const std::optional<StepRange>& steps) {
    return steps ? std::to_string(steps->first) + ":" + std::to_string(steps->last) : "";
}

/// Reads "STEP:PLACE:CALL:RANK", and then ":OPERAND" any number of times.
std::optional<OpAddress> address_in(const std::string& text) {
    const std::vector<std::string> parts = split(text, ':');
    if (parts.size() < 4) {
        return std::nullopt;
    }
    OpAddress address{parse_number<StepIndex>(parts[0]).value_or(0),
                      parse_number<std::uint64_t>(parts[1]).value_or(0),
                      parse_number<std::int64_t>(parts[2]).value_or(0),
                      parse_number<Rank>(parts[3]).value_or(no_rank)};
    for (const std::string& operand : std::span(parts).subspan(4)) {
        address.operands.push_back(parse_number<std::size_t>(operand).value_or(0));
    }
    return address;
}

std::string text_of(const OpAddress& op) {
    using std::to_string;
    std::vector parts{to_string(op.step), to_string(op.place), to_string(op.call),
                      to_string(op.rank)};
    for (const std::size_t operand : op.operands) {
        parts.push_back(to_string(operand));
    }
    return join(parts, ":");
}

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

ProbeSettings ProbeSettings::from(const Environment& environment) {
    const auto text = [&](const char* name) {
        return environment.contains(name) ? environment.at(name) : "";
    };
    const auto count = [&](const char* name) {
        return parse_number<std::int64_t>(text(name)).value_or(0);
    };
    const auto word = [&](const char* name) { return parse_number<std::uint64_t>(text(name)); };
    if (environment.contains(schedule_seed_variable) && !word(schedule_seed_variable)) {
        throw Error(std::string(schedule_seed_variable) + " must be a whole number.");
    }
    ProbeSettings settings;
    settings.journal = text(journal_variable);
    settings.schedule_seed = word(schedule_seed_variable).value_or(fresh_schedule_seed());
    settings.tensors.budget = word(budget_variable).value_or(settings.tensors.budget);
    settings.tensors.only_step = parse_number<StepIndex>(text(stored_step_variable));
    settings.steps = count(steps_variable);
    settings.replay = {text(replay_op_variable), word(replay_call_variable).value_or(0)};
    settings.only_times = !text(only_times_variable).empty();
    settings.twins_turn = {count(twin_began_variable), count(twin_ended_variable)};
    settings.receipt = text(receipt_variable);
    settings.sketched_steps = steps_in(text(sketched_steps_variable));
    settings.control_seed = word(control_variable).value_or(0);
    settings.widens = !text(widens_variable).empty();
    settings.levels.detail = steps_in(text(detail_variable));
    settings.kept_op = address_in(text(kept_op_variable));
    settings.seed_shift = word(seed_shift_variable).value_or(0);
    settings.trial = text(trial_variable);
    settings.revision = text(revision_variable);
    settings.is_to_resume = !text(resumes_variable).empty();
    if (!text(edits_variable).empty()) {
        settings.edits = split(text(edits_variable), '\n');
    }
    for (const std::string& range : split(text(op_steps_variable), ',')) {
        if (const auto steps = steps_in(range)) {
            settings.levels.op_steps.push_back(*steps);
        }
    }
    if (environment.contains(kernels_variable)) {
        settings.kernels = KernelPlan::parse(text(kernels_variable));
    }
    if (environment.contains(tensors_variable)) {
        settings.tensors.policy = parse_enum<TensorPolicy>(text(tensors_variable), "tensor policy");
    }
    if (environment.contains(level_variable)) {
        settings.levels.level = parse_enum<Level>(text(level_variable), "level");
    }
    return settings;
}

Environment ProbeSettings::to_environment() const {
    Environment all{
        {journal_variable, journal.string()},
        {kernels_variable, kernels.text()},
        {schedule_seed_variable, std::to_string(schedule_seed)},
        {steps_variable, std::to_string(steps)},
        {replay_op_variable, replay.op},
        {replay_call_variable, std::to_string(replay.call)},
        {only_times_variable, only_times ? "1" : ""},
        {twin_began_variable, std::to_string(twins_turn[0])},
        {twin_ended_variable, std::to_string(twins_turn[1])},
        {receipt_variable, receipt.string()},
        {sketched_steps_variable, text_of(sketched_steps)},
        {control_variable, control_seed == 0 ? "" : std::to_string(control_seed)},
        {level_variable, name_of(levels.level)},
        {detail_variable, text_of(levels.detail)},
        {op_steps_variable,
         join(collect(levels.op_steps, [](StepRange each) { return text_of(each); }), ",")},
        {stored_step_variable, tensors.only_step ? std::to_string(*tensors.only_step) : ""},
        {kept_op_variable, kept_op ? text_of(*kept_op) : ""},
        {seed_shift_variable, std::to_string(seed_shift)},
        {edits_variable, join(edits, "\n")},
        {trial_variable, trial},
        {resumes_variable, is_to_resume ? "1" : ""},
        {copy_requests_variable, copy_requests.string()},
        {tapes_variable, inputs.tapes.string()},
        {identities_variable, inputs.follows_identities ? "1" : ""},
        {variables_variable, inputs.follows_variables ? "1" : ""},
        {revision_variable, revision},
        {widens_variable, widens ? "1" : ""},
        {graft_part_variable, graft ? name_of(graft->part) : ""},
        {graft_folder_variable, graft ? graft->folder.string() : ""},
        {graft_step_variable, std::to_string(graft ? graft->first_step : 0)},
        {tensors_variable, name_of(tensors.policy)},
        {budget_variable, std::to_string(tensors.budget)}};
    for (const auto& [key, tapes] : inputs.pins) {
        all[pin_prefix + key] = tapes.string();
    }
    return all;
}

ProbeSettings ProbeSettings::of_this_process() {
    Environment settings = current_environment();
    if (const std::string journal = settings[journal_variable]; !journal.empty()) {
        std::ifstream file(file_beside(journal), std::ios::binary);
        for (std::string name; std::getline(file, name, '\0');) {
            std::getline(file, settings[name], '\0');
        }
    }
    return from(settings);
}

Environment ProbeSettings::save() const {
    std::ofstream file(file_beside(journal), std::ios::binary);
    for (const auto& [name, value] : to_environment()) {
        file << name << '\0' << value << '\0';
    }
    if (!file.flush()) {
        throw cannot("write", file_beside(journal), describe_errno());
    }
    return {{journal_variable, journal.string()}};
}

std::uint64_t fresh_schedule_seed() {
    // 32 bits: short enough to type, and exact in every JSON reader.
    return std::random_device()();
}

}  // namespace twinrun
