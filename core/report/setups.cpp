#include "core/report/setups.h"

#include <algorithm>

#include "core/analysis/comparer.h"
#include "core/base/text.h"

namespace twinrun {

std::vector<SettingDifference> setups_side_by_side(const Results& results) {
    const RunInfo& a = results.runs.front().info;
    const RunInfo& b = results.runs.back().info;
    std::vector<SettingDifference> rows = pair_settings(a, b);
    if (std::ranges::count(rows, "command", &SettingDifference::name) == 0) {
        rows.insert(rows.begin(), {"command", join(a.command, " "), join(b.command, " ")});
    }
    std::ranges::stable_sort(rows, {}, [](const SettingDifference& row) {
        return std::pair(row.a == row.b, row.a != row.b && !row.picks_kernels);
    });
    return rows;
}

}  // namespace twinrun
