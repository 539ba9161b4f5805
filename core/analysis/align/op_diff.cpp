#include "core/analysis/align/op_diff.h"

#include <algorithm>
#include <ranges>

namespace twinrun {
namespace {

/// The search keeps edits² numbers. Past this many edits it settles for its best path so far and
/// starts again from there.
constexpr std::ptrdiff_t most_edits = 2048;

/// Myers's greedy diff. A path is known by its edits (unpaired ops) and by how many of those are
/// A's; `reach_[edits][of_a]` is the most pairs that such a path can make, or `unreachable`.
class Search {
public:
    Search(Ops a, Ops b, Likeness are_alike) : a_(a), b_(b), are_alike_(are_alike) {}

    /// Appends the best path, and returns the ops that it did not get to.
    std::pair<Ops, Ops> append_to(std::vector<OpPair>& pairs) {
        reach_.push_back({slide(0, 0, 0)});
        while (!finished() && edits() < most_edits) {
            add_edit();
        }
        const std::ptrdiff_t of_a = best_path();
        trace_back(of_a, pairs);
        const std::ptrdiff_t paired = reach_.back()[of_a];
        return {a_.subspan(paired + of_a), b_.subspan(paired + edits() - of_a)};
    }

private:
    static constexpr std::ptrdiff_t unreachable = -1;

    [[nodiscard]] std::ptrdiff_t edits() const { return std::ssize(reach_) - 1; }

    [[nodiscard]] bool finished() const {
        return 2 * std::ranges::max(reach_.back()) + edits() == std::ssize(a_) + std::ssize(b_);
    }

    /// The one with the most pairs and, among those, with the most even remainders.
    [[nodiscard]] std::ptrdiff_t best_path() const {
        const auto merit = [this](std::ptrdiff_t of_a) {
            const std::ptrdiff_t lead = std::ssize(a_) - of_a - (std::ssize(b_) - (edits() - of_a));
            return std::pair(reach_.back()[of_a], -std::abs(lead));
        };
        return std::ranges::max(std::views::iota(std::ptrdiff_t{0}, edits() + 1), {}, merit);
    }

    [[nodiscard]] std::ptrdiff_t slide(std::ptrdiff_t paired, std::ptrdiff_t of_a,
                                       std::ptrdiff_t of_b) const {
        while (paired + of_a < std::ssize(a_) && paired + of_b < std::ssize(b_) &&
               are_alike_(a_[paired + of_a], b_[paired + of_b])) {
            ++paired;
        }
        return paired;
    }

    /// The pairs made before the last edit, if that edit skipped an op of A, and if one of B.
    [[nodiscard]] std::pair<std::ptrdiff_t, std::ptrdiff_t> before(std::ptrdiff_t count,
                                                                   std::ptrdiff_t of_a) const {
        const auto usable = [&](std::ptrdiff_t paired) {
            const bool inside =
                paired + of_a <= std::ssize(a_) && paired + count - of_a <= std::ssize(b_);
            return inside ? paired : unreachable;
        };
        return {of_a > 0 ? usable(reach_[count - 1][of_a - 1]) : unreachable,
                of_a < count ? usable(reach_[count - 1][of_a]) : unreachable};
    }

    void add_edit() {
        const std::ptrdiff_t count = edits() + 1;
        std::vector<std::ptrdiff_t> row(count + 1, unreachable);
        for (std::ptrdiff_t of_a = 0; of_a <= count; ++of_a) {
            const auto [after_a, after_b] = before(count, of_a);
            if (const std::ptrdiff_t paired = std::max(after_a, after_b); paired != unreachable) {
                row[of_a] = slide(paired, of_a, count - of_a);
            }
        }
        reach_.push_back(std::move(row));
    }

    void trace_back(std::ptrdiff_t of_a, std::vector<OpPair>& pairs) const {
        const auto start = std::ssize(pairs);
        for (std::ptrdiff_t count = edits(); count >= 0; --count) {
            const auto [after_a, after_b] = before(count, of_a);
            const std::ptrdiff_t earlier = std::max({after_a, after_b, std::ptrdiff_t{0}});
            for (std::ptrdiff_t paired = reach_[count][of_a] - 1; paired >= earlier; --paired) {
                pairs.push_back({&a_[paired + of_a], &b_[paired + count - of_a]});
            }
            if (after_a > after_b) {
                pairs.push_back({&a_[earlier + --of_a], nullptr});
            } else if (count > 0) {
                pairs.push_back({nullptr, &b_[earlier + count - of_a - 1]});
            }
        }
        std::reverse(pairs.begin() + start, pairs.end());
    }

    Ops a_;
    Ops b_;
    Likeness are_alike_;
    std::vector<std::vector<std::ptrdiff_t>> reach_;
};

}  // namespace

std::vector<OpPair> diff_ops(Ops a, Ops b, Likeness are_alike) {
    std::vector<OpPair> pairs;
    while (!a.empty() && !b.empty()) {
        std::tie(a, b) = Search(a, b, are_alike).append_to(pairs);
    }
    for (const OpRecord& op : a) {
        pairs.push_back({&op, nullptr});
    }
    for (const OpRecord& op : b) {
        pairs.push_back({nullptr, &op});
    }
    return pairs;
}

}  // namespace twinrun
