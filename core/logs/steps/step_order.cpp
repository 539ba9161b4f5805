#include "core/logs/steps/step_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "core/base/text.h"
#include "core/logs/series_name.h"

namespace twinrun {
namespace {

/// With more values than this in one step, the step numbers must count something else.
constexpr std::size_t most_values_a_step = 16;

bool same_bits(double a, double b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

/// Finds the strays: lone values that go back to an earlier step, as in a sentence that quotes
/// one. After a restart, by contrast, the steps go on from there.
std::vector<bool> find_strays(const std::vector<StepIndex>& steps) {
    std::vector<bool> is_stray(steps.size());
    StepIndex reached = steps.front();
    for (std::size_t index = 1; index < steps.size(); ++index) {
        const StepIndex step = steps[index];
        const StepIndex next = index + 1 < steps.size() ? steps[index + 1] : step;
        is_stray[index] = step <= reached && (next <= step || (step < reached && next > reached));
        reached = is_stray[index] ? reached : step;
    }
    return is_stray;
}

/// Copies a value to `all[part_index]`, and creates that series if it is the next one.
void add_point(std::vector<ScalarSeries>& all, std::size_t part_index, const ScalarSeries& from,
               std::size_t index) {
    if (part_index == all.size()) {
        all.push_back({.precision = from.precision});
    }
    all[part_index].steps.push_back(from.steps[index]);
    all[part_index].values.push_back(from.values[index]);
}

std::string abbreviated_list(const std::vector<std::string>& names) {
    return names.front() +
           (names.size() > 1 ? " and " + std::to_string(names.size() - 1) + " more" : "");
}

}  // namespace

void keep_last_of_each_step(ScalarSeries& series) {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < series.steps.size(); ++index) {
        kept -= kept > 0 && series.steps[kept - 1] == series.steps[index] ? 1 : 0;
        series.steps[kept] = series.steps[index];
        series.values[kept++] = series.values[index];
    }
    series.steps.resize(kept);
    series.values.resize(kept);
}

void StepOrder::append(ScalarSeries series, bool is_numbered) {
    if (std::ranges::adjacent_find(series.steps, std::greater_equal()) == series.steps.end()) {
        if (!series.steps.empty()) {
            all_->push_back(std::move(series));
        }
        return;
    }
    std::vector<ScalarSeries> parts;  // The first value of each step, then the second, and so on.
    std::size_t changes = 0;
    for (std::size_t index = 0, part = 0; index < series.steps.size(); ++index) {
        part = index > 0 && series.steps[index] == series.steps[index - 1] ? part + 1 : 0;
        changes += part > 0 && !same_bits(series.values[index], series.values[index - 1]) ? 1 : 0;
        add_point(parts, std::min(part, most_values_a_step), series, index);
    }
    // A restart repeats a step now and then. A program that logs twice a step does so in most.
    // With very many values a step, as after "step:1K", the step numbers are of no use.
    const bool has_too_many = parts.size() > most_values_a_step;
    if (!has_too_many &&
        (changes == 0 || (is_numbered && 2 * changes < parts.front().steps.size()))) {
        append_sorted(std::move(series));
    } else if (has_too_many || has_one_step_) {
        append_counted(std::move(series));
    } else {
        split_.push_back(series.name);
        for (std::size_t part = 0; part < parts.size(); ++part) {
            parts[part].name = series.name + (part > 0 ? "#row" + std::to_string(part + 1) : "");
            append_sorted(std::move(parts[part]));
        }
    }
}

void StepOrder::append_counted(ScalarSeries series) {
    std::iota(series.steps.begin(), series.steps.end(), 0);
    counted_.push_back(series.name);
    all_->push_back(std::move(series));
}

void StepOrder::append_sorted(ScalarSeries series) {
    const std::vector<bool> is_stray = find_strays(series.steps);
    std::vector<std::size_t> order(series.steps.size());
    std::iota(order.begin(), order.end(), 0);
    const auto step_at = [&](std::size_t index) { return series.steps[index]; };
    std::ranges::stable_sort(order, {}, step_at);
    std::vector<ScalarSeries> parts;  // First the values that count, then the repeats.
    std::vector<StepIndex> replaced;
    std::int64_t strays = 0;
    for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
        std::size_t kept = order[begin];
        for (; end < order.size() && step_at(order[end]) == step_at(kept); ++end) {
            kept = is_stray[order[end]] ? kept : order[end];
        }
        add_point(parts, 0, series, kept);
        std::size_t part = 0;
        for (const std::size_t index : std::span(order).subspan(begin, end - begin)) {
            const bool differs = !same_bits(series.values[index], series.values[kept]);
            if (index != kept && ++part < most_values_a_step) {
                add_point(parts, part, series, index);
            } else if (differs) {
                append_counted(std::move(series));
                return;
            }
            if (differs && index > kept) {
                ++strays;
            } else if (differs) {
                replaced.push_back(step_at(index));
            }
        }
    }
    strays_ += strays;
    replaced_.insert(replaced_.end(), replaced.begin(), replaced.end());
    for (std::size_t part = 0; part < parts.size(); ++part) {
        parts[part].name = series.name + std::string(part > 0 ? repeat_suffix : "") +
                           (part > 1 ? std::to_string(part) : "");
        all_->push_back(std::move(parts[part]));
    }
}

void StepOrder::describe(std::vector<std::string>& notes) const {
    if (!replaced_.empty()) {
        notes.push_back("Steps overlap from step " + std::to_string(std::ranges::min(replaced_)) +
                        ", as after a restart: the later values count, with " +
                        counted(std::ssize(replaced_), "earlier value") + " set aside as #repeat.");
    }
    if (strays_ > 0) {
        notes.push_back("A lone line that returns to a step replaces nothing, which leaves " +
                        counted(strays_, "value") + " set aside as #repeat.");
    }
    if (!split_.empty()) {
        notes.push_back("Several values a step were told apart by their order, for " +
                        abbreviated_list(split_) + ".");
    }
    if (!counted_.empty()) {
        notes.push_back("The step numbers do not tell the values of " + abbreviated_list(counted_) +
                        " apart, so these were counted from 0.");
    }
}

}  // namespace twinrun
