#include "core/analysis/fix/fix_search.h"

#include <algorithm>

#include "core/base/text.h"

namespace twinrun {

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
            Environment later = attempt.remedy.variables;
            later.merge(all);
            all = std::move(later);
        }
    }
    return all;
}

std::vector<Edit> Fix::edits() const {
    std::vector<Edit> all;
    for (const Attempt& attempt : attempts) {
        if (attempt.worked && attempt.remedy.edit) {
            all.push_back(*attempt.remedy.edit);
        }
    }
    return all;
}

bool Fix::is_portable() const {
    return std::ranges::any_of(
        attempts, [](const Attempt& each) { return each.worked && each.remedy.is_portable; });
}

bool Fix::may_cost_time() const {
    return !kernels().empty() || !variables().empty() ||
           std::ranges::count(edits(), EditKind::deterministic_flag, &Edit::kind) > 0;
}

std::string Fix::kernels() const {
    if (is_portable()) {
        return name_of(KernelMode::portable);
    }
    std::vector<std::string> parts = ops();
    for (std::string& part : parts) {
        part = Remedy{part}.text();
    }
    return join(parts, ",");
}

bool is_same_origin(const Finding& earlier, const Finding& now) {
    const auto first_lead = [](const Finding& origin) {
        const Evidence lead =
            origin.leads.empty() ? Evidence{Symptom::drawn_apart} : origin.leads.front();
        return std::tuple(lead.symptom, lead.subject, lead.line);
    };
    return first_lead(earlier) == first_lead(now) && earlier.op == now.op &&
           earlier.module == now.module && earlier.source == now.source &&
           (now.kernel_switch.empty() || now.kernel_switch == earlier.kernel_switch);
}

std::size_t try_next_remedy(Fix& fix, const std::vector<Finding>& origins,
                            const std::vector<RunOverview>& runs) {
    fix.identical_pairs = 0;
    for (Attempt& attempt : fix.attempts) {
        attempt.worked &= std::ranges::none_of(
            origins, [&](const Finding& origin) { return is_same_origin(attempt.origin, origin); });
    }
    if (origins.empty()) {
        return 0;
    }
    const Finding& first = origins.front();
    const auto was_tried = [&](const Remedy& remedy, bool counts_failures) {
        return std::ranges::any_of(fix.attempts, [&](const Attempt& earlier) {
            const bool has_failed = earlier.broke_the_run || is_same_origin(earlier.origin, first);
            return earlier.remedy == remedy && (earlier.worked || (counts_failures && has_failed));
        });
    };
    for (Remedies option : remedies_for(first, runs)) {
        if (std::ranges::all_of(option,
                                [&](const Remedy& each) { return was_tried(each, true); })) {
            continue;
        }
        std::erase_if(option, [&](const Remedy& each) { return was_tried(each, false); });
        for (const Remedy& remedy : option) {
            fix.attempts.push_back({first, remedy});
        }
        return option.size();
    }
    return 0;
}

bool may_be_unneeded(const Fix& fix, std::size_t attempt) {
    const Attempt& own = fix.attempts[attempt];
    return own.worked && std::ranges::any_of(fix.attempts, [&](const Attempt& other) {
               return other.worked && &other != &own && other.remedy.op.empty() &&
                      (&other > &own || other.origin == own.origin);
           });
}

}  // namespace twinrun
