#include "core/analysis/origins/origin_list.h"

#include <set>
#include <tuple>

namespace twinrun {
namespace {

/// That the runs take different paths says little, so an event in the same step goes first.
void put_detours_last(std::vector<Origin>& origins) {
    const auto is_bare_detour = [](const Origin& origin) {
        return origin.cause == Cause::control_flow;
    };
    const auto better = std::ranges::find_if_not(origins, is_bare_detour);
    if (better != origins.end() && !better->leads.empty() && better->step == origins.front().step) {
        std::rotate(origins.begin(), better, better + 1);
    }
}

/// One event may stand behind differences at several ops.
void drop_repeated_leads(std::vector<Origin>& origins) {
    std::set<std::tuple<Reason, std::string, std::string>> seen;
    std::vector<Origin> kept;
    for (Origin& origin : origins) {
        if (origin.leads.empty() || seen.emplace(origin.leads.front().reason,
                                                 origin.leads.front().subject, origin.change_at)
                                        .second) {
            kept.push_back(std::move(origin));
        }
    }
    origins = std::move(kept);
}

}  // namespace

void tidy_origins(std::vector<Origin>& origins) {
    put_detours_last(origins);
    drop_repeated_leads(origins);
}

}  // namespace twinrun
