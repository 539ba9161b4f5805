#include "core/logs/steps/counters.h"

#include <cmath>
#include <tuple>

#include "core/base/text.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

/// From this rank on, a name may as well be that of a size or a sample.
constexpr int doubtful_rank = 4;

std::size_t count_rises(const Column& column) {
    std::size_t rises = 0;
    for (std::size_t index = 1; index < column.values.size(); ++index) {
        rises += column.values[index] > column.values[index - 1] ? 1 : 0;
    }
    return rises;
}

/// Shuffled sample indices rise only half of the time, and by no fixed amount.
bool rises_evenly(const Column& column) {
    const std::vector<double>& values = column.values;
    std::size_t even = 0;
    for (std::size_t index = 2; index < values.size(); ++index) {
        const double rise = values[index] - values[index - 1];
        even += rise > 0 && rise == values[index - 1] - values[index - 2] ? 1 : 0;
    }
    return values.size() == 2 ? values[1] > values[0] : even > 0 && 3 * even + 2 >= values.size();
}

bool counts_steps(const Column& column, int rank, const Column* anchor) {
    if (!column.tally.all_whole() || std::ranges::none_of(column.values, is_step_number)) {
        return false;
    }
    if (rank >= doubtful_rank) {
        return anchor != nullptr && !anchor->tally.all_whole() && rises_evenly(column);
    }
    // A number that never changes is a setting, unless the log has only the one step.
    return count_rises(column) > 0 || column.values.front() != column.values.back() ||
           anchor == nullptr || anchor->values.size() == 1;
}

const Column* find_anchor(const LogTable& table) {
    const Column* best = nullptr;
    std::tuple<bool, bool, std::size_t> best_score;
    for (const Column& column : table.columns) {
        const bool is_counter = is_epoch_name(column.name) ||
                                step_name_rank(column.name).value_or(doubtful_rank) < doubtful_rank;
        if (column.values.empty() || (is_counter && column.tally.all_whole())) {
            continue;
        }
        const Words words = words_of(column.name);
        const bool repeats = column.values.size() > 1;
        const std::tuple score(repeats && names_loss(words) && !names_evaluation(words),
                               repeats && !is_counter && !column.tally.all_whole(),
                               2 * column.values.size() + (column.tally.all_whole() ? 0 : 1));
        if (best == nullptr || score > best_score) {
            best = &column;
            best_score = score;
        }
    }
    return best;
}

const Column* find_step(const LogTable& table, const Column* anchor) {
    std::vector<std::pair<int, const Column*>> candidates;
    std::size_t longest = 0;
    for (const Column& column : table.columns) {
        const auto rank = step_name_rank(column.name);
        if (rank && counts_steps(column, *rank, anchor)) {
            candidates.emplace_back(*rank, &column);
            longest = std::max(longest, column.values.size());
        }
    }
    // "Saved at global step 1000" does not outrank the counter on every line.
    std::erase_if(candidates,
                  [&](const auto& entry) { return 2 * entry.second->values.size() < longest; });
    return candidates.empty() ? nullptr : std::ranges::min(candidates).second;
}

/// As the batches of a validation do, between two losses that have no counter.
bool stands_still_at_anchor(const LogTable& table, const Column& step, const Column& anchor) {
    const std::vector<bool> is_own = numbers_anchor(table, step, anchor);
    std::vector<double> seen;
    for (std::size_t index = 0; index < is_own.size(); ++index) {
        if (is_own[index]) {
            seen.push_back(step.values[index]);
            if (seen.back() != seen.front()) {
                return false;
            }
        }
    }
    return seen.size() > 1 && step.name != given_step_name;
}

bool counts_the_same(const Column& column, const Column& step) {
    return &column != &step && step.name != given_step_name && column.name != "_step" &&
           step_name_rank(column.name).value_or(doubtful_rank) < doubtful_rank &&
           column.tally.all_whole() && column.values.size() > 1 &&
           count_rises(column) + 1 == column.values.size();
}

}  // namespace

std::optional<int> step_name_rank(std::string_view name) {
    if (name == given_step_name) {
        return 0;
    }
    const std::string key = join(words_of(name), "");
    if (is_one_of(key, {"globalstep", "trainerglobalstep", "trainglobalstep", "globalsteps",
                        "numupdates", "currentsteps"})) {
        return 1;
    }
    if (is_one_of(key, {"step", "trainstep", "trainingstep"})) {
        return name == "_step" ? 3 : 2;  // Weights & Biases counts its own calls under that name.
    }
    if (is_one_of(key, {"iter", "iteration", "itr"})) {
        return 3;
    }
    if (is_one_of(key, {"steps", "iters", "iterations", "it", "update", "updates", "batch",
                        "batchidx", "minibatch"})) {
        return doubtful_rank;
    }
    return key == "column1" ? std::optional(doubtful_rank + 1) : std::nullopt;
}

bool is_epoch_name(std::string_view name) {
    return is_one_of(join(words_of(name), ""), {"epoch", "ep", "trainepoch", "currentepoch"});
}

bool is_step_number(double value) {
    return std::abs(value) < 0x1p52 &&
           static_cast<double>(static_cast<std::int64_t>(value)) == value;
}

Counters find_counters(const LogTable& table) {
    Counters counters{.anchor = find_anchor(table)};
    counters.step = find_step(table, counters.anchor);
    if (counters.step != nullptr && counters.anchor != nullptr &&
        stands_still_at_anchor(table, *counters.step, *counters.anchor)) {
        counters.step = nullptr;
    }
    for (const Column& column : table.columns) {
        if (is_epoch_name(column.name) && column.tally.all_whole() && !column.values.empty() &&
            (counters.epoch == nullptr || column.values.size() > counters.epoch->values.size())) {
            counters.epoch = &column;
        }
        if (is_epoch_name(column.name) && !column.tally.all_whole()) {
            counters.fractional_epoch = &column;
        }
        if (counters.step != nullptr && counts_the_same(column, *counters.step)) {
            counters.other_step = &column;
        }
    }
    return counters;
}

std::vector<bool> numbers_anchor(const LogTable& table, const Column& counter,
                                 const Column& anchor) {
    std::vector<bool> result(counter.rows.size(), counter.rows == anchor.rows);
    if (result.empty() || result.front()) {
        return result;
    }
    std::vector<bool> has_anchor(table.lines.size());
    for (const Column& column : table.columns) {
        if (without_rank(column.name) == without_rank(anchor.name)) {
            for (const Row row : column.rows) {
                has_anchor[row] = true;
            }
        }
    }
    const auto shared =
        std::ranges::count_if(counter.rows, [&](Row row) { return has_anchor[row]; });
    const bool shares_rows = 2 * shared >= std::min(std::ssize(anchor.rows), std::ssize(result));
    for (std::size_t index = 0; index < result.size(); ++index) {
        // A counter on a line of its own numbers the rows down to the next.
        const std::size_t next =
            index + 1 < result.size() ? counter.rows[index + 1] : has_anchor.size();
        std::size_t row = counter.rows[index];
        while (!shares_rows && !has_anchor[row] && row + 1 < next) {
            ++row;
        }
        result[index] = has_anchor[row];
    }
    if (std::ranges::find(result, true) == result.end()) {
        result.flip();
    }
    return result;
}

bool rises_between(const Column* column, Row earlier, Row later) {
    if (column == nullptr) {
        return false;
    }
    const auto count_up_to = [&](Row row) {
        return std::ranges::upper_bound(column->rows, row) - column->rows.begin();
    };
    const auto before = count_up_to(earlier);
    return before > 0 && column->values[count_up_to(later) - 1] > column->values[before - 1];
}

}  // namespace twinrun
