#include "core/logs/steps/counters.h"

#include <cmath>
#include <span>
#include <tuple>

#include "core/base/text.h"
#include "core/logs/series_name.h"

namespace twinrun {
namespace {

bool is_reliable_step_name(std::string_view name) {
    return step_name_of(name).value_or(StepName::doubtful) < StepName::doubtful;
}

/// Tells steps from shuffled sample indices, which rise only half of the time and unevenly.
bool rises_evenly(const std::vector<double>& values) {
    std::size_t even = 0;
    for (std::size_t index = 2; index < values.size(); ++index) {
        const double rise = values[index] - values[index - 1];
        even += rise > 0 && rise == values[index - 1] - values[index - 2] ? 1 : 0;
    }
    return values.size() == 2 ? values[1] > values[0] : even > 0 && 3 * even + 2 >= values.size();
}

const Column* find_main_series(const LogTable& table) {
    // A series that stops within the first quarter of the steps belongs to the preamble.
    std::span<const Row> step_rows;
    for (const Column& column : table.columns) {
        if (is_reliable_step_name(column.name) && column.rows.size() > step_rows.size()) {
            step_rows = column.rows;
        }
    }
    const Row under_way = step_rows.size() < 4 ? 0 : step_rows[step_rows.size() / 4];
    const Column* best = nullptr;
    std::tuple<bool, bool, std::size_t> best_score;
    for (const Column& column : table.columns) {
        const bool is_counter = is_epoch_name(column.name) || is_reliable_step_name(column.name);
        if (column.values.empty() || (is_counter && column.tally.all_whole())) {
            continue;
        }
        const bool recurs = column.values.size() > 1 && column.rows.back() >= under_way;
        const std::tuple score(
            recurs && column.varies() && names_training_loss(words_of(column.name)),
            recurs && !is_counter && !column.tally.all_whole(),
            2 * column.values.size() + (column.tally.all_whole() ? 0 : 1));
        if (best == nullptr || score > best_score) {
            best = &column;
            best_score = score;
        }
    }
    return best;
}

/// A counter that is the same at every value of the main series counts something else, like the
/// validation batches between two training losses.
bool is_constant_at(const Column& main_series, Column step, const LogTable& table) {
    const std::vector<bool> is_main_step = counts_main_series(table, step, main_series);
    std::size_t index = 0;
    std::erase_if(step.values, [&](double /*value*/) { return !is_main_step[index++]; });
    return step.values.size() > 1 && !step.varies() && step.name != reader_step_name;
}

const Column* find_step(const LogTable& table, const Column& main_series) {
    std::vector<std::pair<StepName, const Column*>> candidates;
    std::size_t longest = 0;
    for (const Column& column : table.columns) {
        const auto name = step_name_of(column.name);
        if (!name || !column.tally.all_whole() ||
            std::ranges::none_of(column.values, is_step_number)) {
            continue;
        }
        // A number that never changes is a setting, unless the log has only the one step.
        if (*name < StepName::doubtful ? column.varies() || main_series.values.size() == 1
                                       : !main_series.tally.all_whole() &&
                                             rises_evenly(of_one_process(table, column).values)) {
            candidates.emplace_back(*name, &column);
            longest = std::max(longest, column.values.size());
        }
    }
    // "Saved at global step 1000" must not win over a counter that is on every line.
    std::erase_if(candidates,
                  [&](const auto& entry) { return 2 * entry.second->values.size() < longest; });
    const Column* step = candidates.empty() ? nullptr : std::ranges::min(candidates).second;
    return step == nullptr || is_constant_at(main_series, *step, table) ? nullptr : step;
}

bool counts_the_same(const Column& column, const Column& step) {
    return &column != &step && step.name != reader_step_name && column.name != "_step" &&
           is_reliable_step_name(column.name) && column.tally.all_whole() && column.varies() &&
           std::ranges::adjacent_find(column.values, std::greater_equal()) == column.values.end();
}

}  // namespace

std::optional<StepName> step_name_of(std::string_view name) {
    if (name == reader_step_name) {
        return StepName::from_reader;
    }
    const std::string key = join(words_of(name), "");
    if (is_one_of(key, {"globalstep", "trainerglobalstep", "trainglobalstep", "globalsteps",
                        "numupdates", "currentsteps"})) {
        return StepName::global_step;
    }
    if (is_one_of(key, {"step", "trainstep", "trainingstep"})) {
        // Weights & Biases counts its own calls in "_step", and those may not be training steps.
        return name == "_step" ? StepName::iteration : StepName::step;
    }
    if (is_one_of(key, {"iter", "iteration", "itr"})) {
        return StepName::iteration;
    }
    if (is_one_of(key, {"steps", "iters", "iterations", "it", "update", "updates", "batch",
                        "batchidx", "minibatch"})) {
        return StepName::doubtful;
    }
    return key == "column1" ? std::optional(StepName::first_column) : std::nullopt;
}

bool is_epoch_name(std::string_view name) {
    return is_one_of(join(words_of(name), ""), {"epoch", "ep", "trainepoch", "currentepoch"});
}

bool is_counter_name(std::string_view name) {
    return step_name_of(name) || is_epoch_name(name);
}

bool is_step_number(double value) {
    return std::abs(value) < 0x1p52 && std::trunc(value) == value;
}

Counters find_counters(const LogTable& table) {
    Counters counters{.main_series = find_main_series(table)};
    if (counters.main_series != nullptr) {
        counters.step = find_step(table, *counters.main_series);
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

std::vector<bool> counts_main_series(const LogTable& table, const Column& counter,
                                     const Column& main_series) {
    std::vector<bool> result(counter.rows.size(), counter.rows == main_series.rows);
    if (result.empty() || result.front()) {
        return result;
    }
    std::vector<bool> has_main_value(table.lines.size());
    for (const Column& column : table.columns) {
        if (without_rank(column.name) == without_rank(main_series.name)) {
            for (const Row row : column.rows) {
                has_main_value[row] = true;
            }
        }
    }
    const auto shared =
        std::ranges::count_if(counter.rows, [&](Row row) { return has_main_value[row]; });
    const bool shares_rows =
        2 * shared >= std::min(std::ssize(main_series.rows), std::ssize(result));
    // A counter on a line of its own applies to the rows down to its process's next counter.
    std::vector<std::optional<std::size_t>> latest(table.ranks.size());
    for (std::size_t row = 0, next = 0; row < has_main_value.size(); ++row) {
        std::optional<std::size_t>& own = latest[table.processes[row]];
        for (; next < result.size() && counter.rows[next] == row; ++next) {
            result[next] = has_main_value[row];
            own = next;
        }
        if (!shares_rows && own && has_main_value[row]) {
            result[*own] = true;
        }
    }
    if (std::ranges::find(result, true) == result.end()) {
        result.flip();
    }
    return result;
}

Column of_one_process(const LogTable& table, Column counter) {
    counter.keep_group(table.processes, table.processes[counter.rows[counter.rows.size() / 2]]);
    return counter;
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
