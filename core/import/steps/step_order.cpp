#include "core/import/steps/step_order.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/trace/text.h"

namespace twinrun {
namespace {

/// Beyond this, the step numbers are not those of the series.
constexpr std::size_t most_values_a_step = 16;

bool same_bits(double a, double b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

struct Repeats {
    std::size_t changed = 0;  ///< Values that differ from the one before them in their step.
    std::size_t steps = 0;
    std::size_t longest = 1;
};

Repeats find_repeats(const ScalarSeries& series) {
    Repeats repeats;
    std::size_t length = 0;
    for (std::size_t index = 0; index < series.steps.size(); ++index) {
        const bool repeated = index > 0 && series.steps[index] == series.steps[index - 1];
        length = repeated ? length + 1 : 1;
        repeats.steps += repeated ? 0 : 1;
        repeats.longest = std::max(repeats.longest, length);
        if (repeated && !same_bits(series.values[index], series.values[index - 1])) {
            ++repeats.changed;
        }
    }
    return repeats;
}

/// Rows in another order, such as the newest first, are no restart as long as no step comes twice.
bool sort_if_distinct(ScalarSeries& series) {
    std::vector<std::pair<StepIndex, double>> points(series.steps.size());
    for (std::size_t index = 0; index < points.size(); ++index) {
        points[index] = {series.steps[index], series.values[index]};
    }
    constexpr auto step = &std::pair<StepIndex, double>::first;
    std::ranges::sort(points, {}, step);
    if (std::ranges::adjacent_find(points, {}, step) != points.end()) {
        return false;
    }
    for (std::size_t index = 0; index < points.size(); ++index) {
        std::tie(series.steps[index], series.values[index]) = points[index];
    }
    return true;
}

void split_repeats(const ScalarSeries& series, std::vector<ScalarSeries>& all) {
    const std::size_t first = all.size();
    std::size_t place = 0;
    for (std::size_t index = 0; index < series.steps.size(); ++index) {
        place = index > 0 && series.steps[index] == series.steps[index - 1] ? place + 1 : 0;
        if (first + place == all.size()) {
            all.push_back(
                {.name = series.name + (place > 0 ? "#row" + std::to_string(place + 1) : ""),
                 .precision = series.precision});
        }
        all[first + place].steps.push_back(series.steps[index]);
        all[first + place].values.push_back(series.values[index]);
    }
}

std::string some_of(const std::vector<std::string>& names) {
    return names.front() +
           (names.size() > 1 ? " and " + std::to_string(names.size() - 1) + " more" : "");
}

}  // namespace

void StepOrder::append(ScalarSeries series, bool is_numbered, std::vector<ScalarSeries>& all) {
    if (series.steps.empty()) {
        return;
    }
    if (std::ranges::adjacent_find(series.steps, std::greater_equal()) == series.steps.end()) {
        all.push_back(std::move(series));
        return;
    }
    const Repeats repeats = find_repeats(series);
    // A restart repeats a step now and then. A program that logs twice a step does so in most.
    const bool keeps_repeats = !is_redrawn_ && repeats.changed > 0 &&
                               (!is_numbered || 2 * repeats.changed >= repeats.steps);
    if (keeps_repeats && (repeats.longest > most_values_a_step || repeats.steps == 1)) {
        std::iota(series.steps.begin(), series.steps.end(), 0);
        counted_.push_back(series.name);
    } else if (keeps_repeats) {
        drop_overlap(series, true);
        split_repeats(series, all);
        split_.push_back(series.name);
        return;
    } else if (repeats.longest > 1 || !sort_if_distinct(series)) {
        drop_overlap(series, false);
    }
    all.push_back(std::move(series));
}

/// As TensorBoard does: a run that goes back to a step takes back all that it had logged since.
void StepOrder::drop_overlap(ScalarSeries& series, bool keeps_repeats) {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < series.steps.size(); ++index) {
        const StepIndex step = series.steps[index];
        const double value = series.values[index];
        const bool goes_back = kept > 0 && series.steps[kept - 1] > step;
        while (kept > 0 && series.steps[kept - 1] >= step && (goes_back || !keeps_repeats)) {
            --kept;
            if (!is_redrawn_ && (goes_back || !same_bits(series.values[kept], value))) {
                first_replaced_ = replaced_++ == 0 ? step : std::min(first_replaced_, step);
            }
        }
        series.steps[kept] = step;
        series.values[kept++] = value;
    }
    series.steps.resize(kept);
    series.values.resize(kept);
}

void StepOrder::describe(std::vector<std::string>& notes) const {
    if (replaced_ > 0) {
        notes.push_back("Steps overlap from step " + std::to_string(first_replaced_) +
                        ", as after a restart: the later values were kept, and " +
                        counted(replaced_, "earlier value") + " dropped.");
    }
    if (!split_.empty()) {
        notes.push_back("Several values a step were told apart by their order, for " +
                        some_of(split_) + ".");
    }
    if (!counted_.empty()) {
        notes.push_back("The step numbers do not tell the values of " + some_of(counted_) +
                        " apart, so these were counted from 0.");
    }
}

}  // namespace twinrun
