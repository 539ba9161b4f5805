#include "core/analysis/align/alignment.h"

#include <algorithm>
#include <unordered_map>

namespace twinrun {
namespace {

using Pairs = std::vector<OpPair>;

bool are_alike(const OpRecord& a, const OpRecord& b) {
    // A pass that only one run makes can end its set-up sooner.
    return a.name == b.name &&
           std::max(a.phase, Phase::forward) == std::max(b.phase, Phase::forward) &&
           a.rank == b.rank && a.on_side_thread == b.on_side_thread &&
           a.inputs.size() == b.inputs.size() && a.outputs.size() == b.outputs.size();
}

bool have_one_place(const OpRecord& a, const OpRecord& b) {
    return are_alike(a, b) && a.site.module == b.site.module;
}

bool have_one_place_and_shape(const OpRecord& a, const OpRecord& b) {
    return have_one_place(a, b) &&
           std::ranges::equal(a.outputs, b.outputs, {}, &Operand::layout, &Operand::layout);
}

bool have_one_task(const OpRecord& a, const OpRecord& b) {
    return are_alike(a, b) && task_of(a) == task_of(b);
}

/// Pairs ops by the strictest test first. The gaps between those pairs get the next test.
void diff_in_turn(Ops a, Ops b, Likeness first, Likeness then, Pairs& pairs) {
    const auto finish_gap = [&](const OpRecord* end_a, const OpRecord* end_b) {
        const Pairs rest = diff_ops({a.data(), end_a}, {b.data(), end_b}, then);
        pairs.insert(pairs.end(), rest.begin(), rest.end());
    };
    for (const OpPair& pair : diff_ops(a, b, first)) {
        if (pair.a != nullptr && pair.b != nullptr) {
            finish_gap(pair.a, pair.b);
            pairs.push_back(pair);
            a = a.subspan(pair.a - a.data() + 1);
            b = b.subspan(pair.b - b.data() + 1);
        }
    }
    finish_gap(a.data() + a.size(), b.data() + b.size());
}

void align_between_anchors(Ops a, Ops b, Pairs& pairs) {
    for (; !a.empty() && !b.empty() && have_one_task(a.front(), b.front());
         a = a.subspan(1), b = b.subspan(1)) {
        pairs.push_back({a.data(), b.data()});
    }
    Pairs last;
    for (; !a.empty() && !b.empty() && have_one_task(a.back(), b.back());
         a = a.first(a.size() - 1), b = b.first(b.size() - 1)) {
        last.push_back({&a.back(), &b.back()});
    }
    diff_in_turn(a, b, have_one_place_and_shape, have_one_place, pairs);
    pairs.insert(pairs.end(), last.rbegin(), last.rend());
}

/// The ops whose name and inputs occur exactly once in each run, in run A's order.
Pairs unique_tasks(Ops a, Ops b) {
    struct Seen {
        std::array<int, 2> count{};
        const OpRecord* in_b = nullptr;
    };
    std::unordered_map<std::uint64_t, Seen> tasks;
    for (const OpRecord& op : a) {
        ++tasks[task_of(op)].count[0];
    }
    for (const OpRecord& op : b) {
        Seen& seen = tasks[task_of(op)];
        ++seen.count[1];
        seen.in_b = &op;
    }
    Pairs unique;
    for (const OpRecord& op : a) {
        if (const Seen& seen = tasks[task_of(op)];
            seen.count == std::array{1, 1} && are_alike(op, *seen.in_b)) {
            unique.push_back({&op, seen.in_b});
        }
    }
    return unique;
}

/// The longest subsequence of those that is in run B's order too, by patience sorting.
Pairs longest_ordered(const Pairs& candidates) {
    std::vector<std::size_t> pile_tops;
    std::vector<std::size_t> beneath(candidates.size());
    for (std::size_t index = 0; index < candidates.size(); ++index) {
        const auto pile = std::ranges::lower_bound(
            pile_tops, candidates[index].b, {}, [&](std::size_t top) { return candidates[top].b; });
        beneath[index] = pile == pile_tops.begin() ? 0 : *(pile - 1);
        (pile == pile_tops.end() ? pile_tops.emplace_back() : *pile) = index;
    }
    Pairs ordered(pile_tops.size());
    std::size_t index = pile_tops.empty() ? 0 : pile_tops.back();
    for (std::size_t place = ordered.size(); place-- > 0; index = beneath[index]) {
        ordered[place] = candidates[index];
    }
    return ordered;
}

/// Pairs the ops of side threads, which come first in a step, and takes them off the front.
void align_side_threads(Ops& a, Ops& b, Pairs& pairs) {
    const auto leads = [](Ops ops) { return !ops.empty() && ops.front().on_side_thread; };
    const auto order = [](Ops ops) { return std::pair(ops.front().rank, task_of(ops.front())); };
    while (leads(a) || leads(b)) {
        const bool are_paired = leads(a) && leads(b) && have_one_task(a.front(), b.front());
        const bool takes_a = are_paired || !leads(b) || (leads(a) && order(a) < order(b));
        const bool takes_b = are_paired || !takes_a;
        pairs.push_back({takes_a ? a.data() : nullptr, takes_b ? b.data() : nullptr});
        a = a.subspan(takes_a ? 1 : 0);
        b = b.subspan(takes_b ? 1 : 0);
    }
}

}  // namespace

std::vector<OpPair> align(Ops a, Ops b) {
    Pairs pairs;
    align_side_threads(a, b, pairs);
    if (std::ranges::equal(a, b, have_one_place)) {
        for (std::size_t index = 0; index < a.size(); ++index) {
            pairs.push_back({&a[index], &b[index]});
        }
        return pairs;
    }
    for (const OpPair& anchor : longest_ordered(unique_tasks(a, b))) {
        align_between_anchors({a.data(), anchor.a}, {b.data(), anchor.b}, pairs);
        pairs.push_back(anchor);
        a = a.subspan(anchor.a - a.data() + 1);
        b = b.subspan(anchor.b - b.data() + 1);
    }
    align_between_anchors(a, b, pairs);
    return pairs;
}

}  // namespace twinrun
