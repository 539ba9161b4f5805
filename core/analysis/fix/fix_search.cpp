#include "core/analysis/fix/fix_search.h"

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

/// The remedy that is most likely to work comes first.
std::vector<Remedy> remedies_for(const Origin& origin, const std::vector<RunOverview>& runs) {
    const auto in_any_run = [&](const auto& holds) {
        return std::ranges::any_of(runs, holds,
                                   [](const RunOverview& run) { return RunSetup(run.info); });
    };
    std::vector<Remedy> remedies;
    if (!origin.kernel_switch.empty()) {
        remedies.push_back({.op = origin.kernel_switch});
    }
    if (!is_in_a_kernel(origin) && in_any_run(&RunSetup::has_random_string_hashes)) {
        remedies.push_back({.variables = {{"PYTHONHASHSEED", "0"}}});
    }
    if (in_any_run([](const RunSetup& setup) { return setup.threads != 1; })) {
        // PyTorch lets MKL's variable override OpenMP's.
        remedies.push_back({.variables = {{"MKL_NUM_THREADS", "1"}, {"OMP_NUM_THREADS", "1"}}});
    }
    return remedies;
}

}  // namespace

std::string Remedy::text() const {
    const auto words =
        collect(variables, [](auto& pair) { return pair.first + "=" + pair.second; });
    return op.empty() ? join(words, " ") : op + "=" + name_of(KernelMode::deterministic);
}

std::vector<std::string> Fix::ops() const {
    std::vector<std::string> all;
    for (const Attempt& attempt : attempts) {
        if (attempt.worked && !attempt.remedy.op.empty()) {
            all.push_back(attempt.remedy.op);
        }
    }
    return all;
}

Environment Fix::variables() const {
    Environment all;
    for (const Attempt& attempt : attempts) {
        if (attempt.worked) {
            all.insert(attempt.remedy.variables.begin(), attempt.remedy.variables.end());
        }
    }
    return all;
}

std::string Fix::kernels() const {
    std::vector<std::string> parts = ops();
    for (std::string& part : parts) {
        part = Remedy{part}.text();
    }
    return join(parts, ",");
}

bool is_same_origin(const Origin& earlier, const Origin& now) {
    return earlier.op == now.op && earlier.module == now.module && earlier.source == now.source &&
           (now.kernel_switch.empty() || now.kernel_switch == earlier.kernel_switch);
}

bool try_next_remedy(Fix& fix, const std::vector<Origin>& origins,
                     const std::vector<RunOverview>& runs) {
    fix.identical_pairs = 0;
    for (Attempt& attempt : fix.attempts) {
        attempt.worked &= std::ranges::none_of(
            origins, [&](const Origin& origin) { return is_same_origin(attempt.origin, origin); });
    }
    if (origins.empty()) {
        return false;
    }
    for (const Remedy& remedy : remedies_for(origins.front(), runs)) {
        const auto rules_it_out = [&](const Attempt& earlier) {
            return earlier.remedy == remedy &&
                   (earlier.worked || is_same_origin(earlier.origin, origins.front()));
        };
        if (std::ranges::none_of(fix.attempts, rules_it_out)) {
            fix.attempts.push_back({origins.front(), remedy});
            return true;
        }
    }
    return false;
}

}  // namespace twinrun
