#include "core/logs/steps/missing_values.h"

#include <algorithm>

#include "core/logs/series_name.h"

namespace twinrun {
namespace {

/// Checking a loss takes a pass over all steps, so only this many are checked.
constexpr std::size_t most_losses = 64;

std::vector<StepIndex> numbered_steps(const LogTable& table, const RowSteps& rows) {
    std::vector<StepIndex> steps;
    for (std::size_t row = 0; row < rows.steps.size(); ++row) {
        if (rows.has_number[row] && table.lines[row] != table.unterminated_line) {
            steps.push_back(rows.steps[row]);
        }
    }
    std::ranges::stable_sort(steps);
    steps.erase(std::ranges::unique(steps).begin(), steps.end());
    return steps;
}

std::vector<StepIndex> missing_steps(const std::vector<StepIndex>& own,
                                     const std::vector<StepIndex>& all) {
    std::vector<StepIndex> missing;
    std::ranges::set_difference(all, own, std::back_inserter(missing));
    std::vector<StepIndex> gaps(std::max(own.size() - 1, 1UL), 1);
    std::transform(own.begin() + 1, own.end(), own.begin(), gaps.begin(), std::minus());
    const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
    std::ranges::nth_element(gaps, median);
    const StepIndex interval = *median;
    std::erase_if(missing, [&](StepIndex step) {
        const auto next = std::ranges::lower_bound(own, step);
        return next == own.begin() ? own.size() == 1 || (*next - step) % interval != 0
                                   : step - *(next - 1) < interval;
    });
    return missing;
}

}  // namespace

void add_missing_losses(const LogTable& table, const RowSteps& rows, const std::string& main_series,
                        std::vector<ScalarSeries>& all) {
    std::vector<std::size_t> losses;
    for (std::size_t index = 0; index < all.size(); ++index) {
        const std::string& name = all[index].name;
        const bool is_loss = names_training_loss(words_of(name)) || name.starts_with("column ");
        if (all[index].steps.size() < rows.numbered &&
            (name == main_series ||
             (is_loss && name.find('#') == std::string::npos && losses.size() < most_losses))) {
            losses.push_back(index);
        }
    }
    if (losses.empty() || rows.source == nullptr) {
        return;
    }
    const std::vector<StepIndex> steps = numbered_steps(table, rows);
    for (const std::size_t index : losses) {
        if (std::vector<StepIndex> missing = missing_steps(all[index].steps, steps);
            !missing.empty()) {
            all.push_back({.name = all[index].name + std::string(missing_suffix),
                           .values = std::vector<double>(missing.size()),
                           .steps = std::move(missing),
                           .precision = {DType::int64}});
        }
    }
}

}  // namespace twinrun
