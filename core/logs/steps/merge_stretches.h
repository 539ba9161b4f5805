#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace twinrun {

/// A stable sort that is linear for steps, which rise but for a few restarts.
template <class Item, class Key = std::identity>
void merge_stretches(std::vector<Item>& items, Key key = {}) {
    auto end = std::ranges::is_sorted_until(items, {}, key);
    for (int merges = 0; merges < 8 && end != items.end(); ++merges) {
        const auto middle = end;
        end = std::ranges::is_sorted_until(middle, items.end(), {}, key);
        const auto begin = std::ranges::upper_bound(items.begin(), middle, key(*middle), {}, key);
        std::ranges::inplace_merge(begin, middle, end, {}, key);
    }
    if (end != items.end()) {
        std::ranges::stable_sort(items, {}, key);
    }
}

}  // namespace twinrun
