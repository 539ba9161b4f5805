#include "core/logs/steps/step_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "core/base/text.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

/// With more values than this in one step, the step numbers must count something else.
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

bool rises(const ScalarSeries& series) {
    return std::ranges::adjacent_find(series.steps, std::greater_equal()) == series.steps.end();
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

std::vector<ScalarSeries> split_repeats(const ScalarSeries& series) {
    std::vector<ScalarSeries> parts;
    std::size_t part_index = 0;
    for (std::size_t index = 0; index < series.steps.size(); ++index) {
        part_index =
            index > 0 && series.steps[index] == series.steps[index - 1] ? part_index + 1 : 0;
        add_point(parts, part_index, series, index);
    }
    for (part_index = 0; part_index < parts.size(); ++part_index) {
        parts[part_index].name =
            series.name + (part_index > 0 ? "#row" + std::to_string(part_index + 1) : "");
    }
    return parts;
}

struct Overlap {
    std::vector<ScalarSeries> parts;  ///< First the values that count, then the repeats.
    std::vector<StepIndex> replaced;  ///< The step of each value that a different one replaced.
    std::int64_t strays = 0;
};

/// Returns nothing if some step has too many values to keep.
std::optional<Overlap> sort_by_step(const ScalarSeries& series) {
    const std::vector<bool> is_stray = find_strays(series.steps);
    std::vector<std::size_t> order(series.steps.size());
    std::iota(order.begin(), order.end(), 0);
    const auto step_at = [&](std::size_t index) { return series.steps[index]; };
    std::ranges::stable_sort(order, {}, step_at);
    Overlap overlap{.parts = {{.precision = series.precision}}};
    overlap.parts.front().steps.reserve(order.size());
    overlap.parts.front().values.reserve(order.size());
    for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
        std::size_t kept = order[begin];
        for (; end < order.size() && step_at(order[end]) == step_at(kept); ++end) {
            kept = is_stray[order[end]] ? kept : order[end];
        }
        add_point(overlap.parts, 0, series, kept);
        std::size_t part_index = 0;
        for (const std::size_t index : std::span(order).subspan(begin, end - begin)) {
            const bool differs = !same_bits(series.values[index], series.values[kept]);
            if (index != kept && ++part_index < most_values_a_step) {
                add_point(overlap.parts, part_index, series, index);
            } else if (differs) {
                return std::nullopt;
            }
            if (differs && index > kept) {
                ++overlap.strays;
            } else if (differs) {
                overlap.replaced.push_back(step_at(index));
            }
        }
    }
    return overlap;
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

void StepOrder::append(ScalarSeries series, bool is_numbered, std::vector<ScalarSeries>& all) {
    if (series.steps.empty()) {
        return;
    }
    if (rises(series)) {
        all.push_back(std::move(series));
        return;
    }
    const Repeats repeats = find_repeats(series);
    // A restart repeats a step now and then. A program that logs twice a step does so in most.
    if (repeats.changed == 0 || (is_numbered && 2 * repeats.changed < repeats.steps)) {
        append_sorted(std::move(series), all);
    } else if (repeats.longest > most_values_a_step || has_one_step_) {
        append_counted(std::move(series), all);
    } else {
        split_.push_back(series.name);
        for (ScalarSeries& part : split_repeats(series)) {
            append_sorted(std::move(part), all);
        }
    }
}

void StepOrder::append_counted(ScalarSeries series, std::vector<ScalarSeries>& all) {
    std::iota(series.steps.begin(), series.steps.end(), 0);
    counted_.push_back(series.name);
    all.push_back(std::move(series));
}

void StepOrder::append_sorted(ScalarSeries series, std::vector<ScalarSeries>& all) {
    if (rises(series)) {
        all.push_back(std::move(series));
        return;
    }
    std::optional<Overlap> overlap = sort_by_step(series);
    if (!overlap) {
        append_counted(std::move(series), all);
        return;
    }
    strays_ += overlap->strays;
    for (const StepIndex step : overlap->replaced) {
        first_replaced_ = replaced_++ == 0 ? step : std::min(first_replaced_, step);
    }
    for (std::size_t part_index = 0; part_index < overlap->parts.size(); ++part_index) {
        ScalarSeries& part = all.emplace_back(std::move(overlap->parts[part_index]));
        part.name = series.name;
        part.name.append(part_index > 0 ? repeat_suffix : "")
            .append(part_index > 1 ? std::to_string(part_index) : "");
    }
}

void StepOrder::describe(std::vector<std::string>& notes) const {
    if (replaced_ > 0) {
        notes.push_back("Steps overlap from step " + std::to_string(first_replaced_) +
                        ", as after a restart: the later values count, with " +
                        counted(replaced_, "earlier value") + " set aside as #repeat.");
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
