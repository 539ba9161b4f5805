#include "core/analysis/fix/remedy.h"

#include "core/analysis/comparer.h"
#include "core/analysis/leads/lead_causes.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

Remedy with_threads(int count) {
    // PyTorch lets MKL's variable override OpenMP's.
    return {.variables = {{"MKL_NUM_THREADS", std::to_string(count)},
                          {"OMP_NUM_THREADS", std::to_string(count)}}};
}

/// The value that asks less of a CPU, so that both machines can run with it.
std::string lesser_of(const SettingDifference& variable) {
    static constexpr auto ladder =
        std::to_array<std::string_view>({"compatible", "default", "sse41", "sse4_2", "avx", "avx2",
                                         "avx2_vnni", "avx512", "avx512_core"});
    if (!variable.a || !variable.b) {
        return variable.a.value_or(variable.b.value_or(""));
    }
    return std::ranges::find(ladder, lower_case(*variable.a)) <
                   std::ranges::find(ladder, lower_case(*variable.b))
               ? *variable.a
               : *variable.b;
}

/// The portable kernels leave both set-ups as they are. For a program with an op that they lack,
/// the next options give both runs what one of them has, and then what any x86 CPU can do.
std::vector<Remedies> remedies_for_two_machines(const RunInfo& a, const RunInfo& b) {
    Remedies alike;
    for (const SettingDifference& setting : pair_settings(a, b)) {
        // Only the settings that are environment variables have capitals in their names.
        if (setting.a != setting.b && setting.picks_kernels &&
            setting.name != lower_case(setting.name) && !setting.name.ends_with("_NUM_THREADS")) {
            alike.push_back({.variables = {{setting.name, lesser_of(setting)}}});
        }
    }
    const std::array threads{RunSetup(a).threads.value_or(1), RunSetup(b).threads.value_or(1)};
    if (threads[0] != threads[1]) {
        alike.push_back(with_threads(std::ranges::min(threads)));
    }
    std::vector<Remedies> options{alike};
    if (!RunSetup(a).kernels.value_or(KernelPlan()).is_portable()) {
        options.insert(options.begin(), Remedies{Remedy{.is_portable = true}});
    }
    if (RunSetup(a).device == "cpu") {
        options.push_back({{.variables = {{"ATEN_CPU_CAPABILITY", "default"}}},
                           {.variables = {{"ONEDNN_MAX_CPU_ISA", "SSE41"}}},
                           {.variables = {{"MKL_CBWR", "COMPATIBLE"}}},
                           with_threads(1)});
    }
    return options;
}

/// Whether the lead differs because Python hashes strings differently in each launch.
bool follows_the_hash_seed(const Evidence& lead) {
    return lead.is({Symptom::hash_seed, Symptom::string_hash}) ||
           (lead.symptom == Symptom::set_order && lead.call != "set of objects");
}

}  // namespace

std::optional<Edit> edit_for(const Evidence& lead) {
    using enum Symptom;
    if (lead.symptom == never_seeded) {
        return Edit{EditKind::seed_global, lead.subject};
    }
    const auto at_its_line = [&](EditKind kind) { return Edit{kind, lead.line, lead.call}; };
    if (lead.is({no_seed, other_seed})) {
        return Edit{EditKind::seed, lead.line, lead.seed_by.empty() ? lead.call : lead.seed_by};
    }
    if (lead.is({listing_order, set_order})) {
        return at_its_line(EditKind::sort);
    }
    if (lead.is({task_order, result_order})) {
        return at_its_line(EditKind::in_order);
    }
    if (lead.is({clock_value, entropy_value, temporary_name, process_id, object_address,
                 string_hash})) {
        return at_its_line(EditKind::constant);
    }
    return std::nullopt;
}

std::string Remedy::text() const {
    if (is_portable) {
        return name_of(KernelMode::portable);
    }
    const auto words =
        collect(variables, [](auto& pair) { return pair.first + "=" + pair.second; });
    return op.empty() ? join(words, " ") : op + "=" + name_of(KernelMode::deterministic);
}

std::vector<Remedies> remedies_for(const Finding& origin, const std::vector<RunOverview>& runs) {
    const auto in_any_run = [&](const auto& holds) {
        return std::ranges::any_of(runs, holds,
                                   [](const RunOverview& run) { return RunSetup(run.info); });
    };
    std::vector<Remedies> options;
    if (!origin.kernel_switch.empty()) {
        options.push_back({{.op = origin.kernel_switch}});
    }
    if (origin.cause == Cause::environment && !origin.evidence.settings.empty()) {
        std::ranges::move(remedies_for_two_machines(runs.front().info, runs.back().info),
                          std::back_inserter(options));
    } else if (origin.op == pseudo_ops::compiled && origin.is_in_a_kernel()) {
        options.push_back({{.edit = Edit{EditKind::deterministic_flag}}});
    }
    // A seed would only hide a fault that comes before it, such as dropout in evaluation.
    const bool is_tested = origin.certainty == Certainty::tested;
    Remedies of_all_causes;
    for (const Evidence& lead : origin.leads) {
        if (follows_the_hash_seed(lead) && options.empty()) {
            options.push_back({{.variables = {{"PYTHONHASHSEED", "0"}}}});
        }
        const Remedy remedy{.edit = edit_for(lead)};
        if (!remedy.edit || (is_tested && !is_an_input(lead))) {
            break;
        }
        if (!is_tested) {
            options.push_back({remedy});
        } else if (std::ranges::count(of_all_causes, remedy) == 0) {
            of_all_causes.push_back(remedy);
        }
    }
    if (!of_all_causes.empty()) {
        options.push_back(of_all_causes);
    }
    // Threads may also race in a library outside PyTorch, such as NumPy's BLAS.
    if ((origin.is_in_a_kernel() || origin.inputs_are_ruled_out) &&
        in_any_run([](const RunSetup& setup) { return setup.threads != 1; })) {
        options.push_back({with_threads(1)});
    }
    return options;
}

bool steadies_an_input(const Edit& edit) {
    return edit.kind == EditKind::sort || edit.kind == EditKind::constant ||
           edit.kind == EditKind::in_order;
}

std::string line_for_probe(const Edit& edit) {
    return (steadies_an_input(edit) ? "steady" : name_of(edit.kind)) + " " + edit.subject;
}

}  // namespace twinrun
