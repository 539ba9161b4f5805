#include "core/trace/weaving.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "core/trace/exchanges.h"
#include "core/trace/levels.h"

namespace twinrun {
namespace {

/// Puts the ops of all ranks into one order. Ops are known by their places in the given list.
class Scheduler {
public:
    explicit Scheduler(std::span<const OpRecord* const> ops)
        : ops_(ops), exchanges_(ops), arrived_(exchanges_.count()), passed_(exchanges_.count()) {
        for (std::size_t op = 0; op < ops.size(); ++op) {
            (ops[op]->on_side_thread ? order_ : queues_[ops[op]->rank].ops).push_back(op);
        }
        std::ranges::stable_sort(order_, {}, [&](std::size_t op) { return ops[op]->rank; });
        for (auto& [rank, queue] : queues_) {
            arrive(queue);
        }
    }

    std::vector<std::size_t> order() {
        while (order_.size() < ops_.size()) {
            const std::size_t before = order_.size();
            for (auto& [rank, queue] : queues_) {
                for (bool goes_on = true; goes_on && queue.has_more() && may_go_on(queue);) {
                    goes_on = !communicates(take_next(queue));
                }
            }
            if (order_.size() == before) {
                break_deadlock();
            }
        }
        return order_;
    }

    [[nodiscard]] bool communicates(std::size_t op) const {
        return !exchanges_.given_to_by(op).empty() || !exchanges_.taken_from_by(op).empty();
    }

private:
    struct Queue {
        std::vector<std::size_t> ops;
        std::size_t next = 0;
        std::vector<std::size_t> waiting;  ///< Its ops whose values others have yet to give.

        [[nodiscard]] bool has_more() const { return next < ops.size(); }
    };

    [[nodiscard]] bool have_all_givers(std::size_t op,
                                       const std::vector<std::size_t>& counts) const {
        return std::ranges::all_of(exchanges_.taken_from_by(op), [&](std::size_t exchange) {
            return counts[exchange] == exchanges_.givers_of(exchange).size();
        });
    }

    bool may_go_on(Queue& queue) const {
        std::erase_if(queue.waiting, [&](std::size_t op) { return have_all_givers(op, passed_); });
        // An op with a collective inside it has its results at once, so it waits beforehand too.
        const std::size_t op = queue.ops[queue.next];
        return queue.waiting.empty() &&
               (have_all_givers(op, arrived_) || is_collective(ops_[op]->name.text()));
    }

    void arrive(const Queue& queue) {
        if (queue.has_more()) {
            for (const std::size_t exchange : exchanges_.given_to_by(queue.ops[queue.next])) {
                ++arrived_[exchange];
            }
        }
    }

    std::size_t take_next(Queue& queue) {
        const std::size_t op = order_.emplace_back(queue.ops[queue.next++]);
        for (const std::size_t exchange : exchanges_.given_to_by(op)) {
            ++passed_[exchange];
        }
        if (!exchanges_.taken_from_by(op).empty()) {
            queue.waiting.push_back(op);
        }
        arrive(queue);
        return op;
    }

    [[nodiscard]] bool needs_what_it_waits_for(const Queue& queue) const {
        const std::size_t next = queue.ops[queue.next];
        const auto is_read = [&](const Operand& awaited) {
            return std::ranges::count(ops_[next]->inputs, awaited.buffer, &Operand::buffer) > 0;
        };
        return queue.waiting.empty() || std::ranges::any_of(queue.waiting, [&](std::size_t op) {
                   return std::ranges::any_of(ops_[op]->outputs, is_read);
               });
    }

    /// Ranks may post their receives before their sends. One of them can then go on without the
    /// values, as it did in the real run.
    void break_deadlock() {
        const auto first = std::ranges::min_element(queues_, {}, [this](const auto& entry) {
            const Queue& queue = entry.second;
            return std::pair(!queue.has_more(), queue.has_more() && needs_what_it_waits_for(queue));
        });
        take_next(first->second);
    }

    std::span<const OpRecord* const> ops_;
    Exchanges exchanges_;
    // For each exchange, how many of its givers have come up to their op, and how many are past it.
    std::vector<std::size_t> arrived_;
    std::vector<std::size_t> passed_;
    std::map<Rank, Queue> queues_;
    std::vector<std::size_t> order_;
};

/// For each op: how many ops of the woven step come before a record that follows it. That is right
/// after the op or, if the op communicates, once its rank goes on and has the values.
std::vector<std::uint32_t> places_after(std::span<const OpRecord* const> ops,
                                        const std::vector<std::size_t>& order,
                                        const Scheduler& scheduler) {
    std::vector<std::uint32_t> places(ops.size());
    std::map<Rank, std::uint32_t> next_of_rank;
    const auto end = static_cast<std::uint32_t>(ops.size());
    for (std::uint32_t place = end; place-- > 0;) {
        const std::size_t op = order[place];
        std::uint32_t& next = next_of_rank.try_emplace(ops[op]->rank, end).first->second;
        places[op] = scheduler.communicates(op) ? next : place + 1;
        next = place;
    }
    return places;
}

Rank rank_of(const Event& event) {
    return event.rank;
}

Rank rank_of(const auto& layer) {
    return layer.key.name->rank;
}

/// Moves a part's layers, state or events to the woven step, where each follows the same op of its
/// rank as before.
template <class Record>
void move_records(std::vector<Record>& from, const std::vector<OpRecord>& ops,
                  std::span<const std::uint32_t> places, std::vector<Record>& to) {
    std::map<Rank, std::uint32_t> after_last_op;
    std::size_t passed = 0;
    std::ranges::stable_sort(from, {}, &Record::ops_before);
    for (Record& record : from) {
        for (; passed < std::min<std::size_t>(record.ops_before, ops.size()); ++passed) {
            after_last_op[ops[passed].rank] = places[passed];
        }
        record.ops_before = after_last_op[rank_of(record)];
        to.push_back(std::move(record));
    }
}

}  // namespace

Step weave(std::vector<Step> parts) {
    const Level coarsest = std::ranges::min_element(parts, {}, &Step::level)->level;
    std::vector<const OpRecord*> ops;
    for (Step& part : parts) {
        coarsen(part, coarsest);
        for (const OpRecord& op : part.ops) {
            ops.push_back(&op);
        }
    }
    Scheduler scheduler(ops);
    const std::vector<std::size_t> order = scheduler.order();
    const std::vector<std::uint32_t> all_places = places_after(ops, order, scheduler);

    Step woven{.is_tail = parts.front().is_tail,
               .level = coarsest,
               .is_cut_short = parts.front().is_cut_short};
    for (const std::size_t op : order) {
        woven.ops.push_back(*ops[op]);
    }
    for (std::span places(all_places); Step& part : parts) {
        move_records(part.layers, part.ops, places, woven.layers);
        move_records(part.events, part.ops, places, woven.events);
        move_records(part.found_state, part.ops, places, woven.found_state);
        places = places.subspan(part.ops.size());
        woven.notes.insert(woven.notes.end(), part.notes.begin(), part.notes.end());
        std::ranges::copy(part.inherited_files, std::back_inserter(woven.inherited_files));
        std::ranges::copy(part.source_lines, std::back_inserter(woven.source_lines));
        woven.seconds = std::max(woven.seconds, part.seconds);
        woven.python_generator = woven.python_generator + part.python_generator;
        woven.numpy_generator = woven.numpy_generator + part.numpy_generator;
        woven.torch_generators = woven.torch_generators + part.torch_generators;
        woven.final_weights = woven.final_weights + part.final_weights;
        woven.may_be_emulated |= part.may_be_emulated;
    }
    std::ranges::stable_sort(woven.layers, {}, &LayerRecord::ops_before);
    std::ranges::stable_sort(woven.found_state, {}, &FoundState::ops_before);
    std::ranges::stable_sort(woven.events, {}, &Event::ops_before);
    return woven;
}

}  // namespace twinrun
