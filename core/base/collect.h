#pragma once

#include <functional>
#include <vector>

namespace twinrun {

/// Lists what `make` returns for each item, in order. C++20 has no `std::ranges::to`.
auto collect(auto&& items, const auto& make) {
    std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(items)))>> made;
    made.reserve(std::size(items));
    for (auto&& item : items) {
        made.push_back(std::invoke(make, item));
    }
    return made;
}

}  // namespace twinrun
