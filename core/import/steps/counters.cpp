#include "core/import/steps/counters.h"

#include <cmath>
#include <tuple>

#include "core/trace/series_name.h"
#include "core/trace/text.h"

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
    for (const Column& column : table.columns) {
        if (is_epoch_name(column.name) && column.tally.all_whole() && !column.values.empty() &&
            (counters.epoch == nullptr || column.values.size() > counters.epoch->values.size())) {
            counters.epoch = &column;
        }
        if (counters.step != nullptr && counts_the_same(column, *counters.step)) {
            counters.other_step = &column;
        }
    }
    return counters;
}

}  // namespace twinrun
