#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/scope.h"

namespace twinrun {

/// Numbers names in the order in which they first come. A log repeats its names in one order, so
/// the name that followed last time is tried before the map.
class NameIndex : Immovable {
public:
    std::uint32_t number_of(std::string_view name) {
        if (!entries_.empty() && entries_[entries_[last_].next].name == name) {
            return last_ = entries_[last_].next;
        }
        auto found = numbers_.find(name);
        if (found == numbers_.end()) {
            found = numbers_.emplace(name, entries_.size()).first;
            entries_.push_back({found->first});
        }
        entries_[last_].next = found->second;
        return last_ = found->second;
    }

    [[nodiscard]] bool contains(std::string_view name) const { return numbers_.contains(name); }
    [[nodiscard]] std::size_t size() const { return entries_.size(); }

private:
    struct Entry {
        std::string_view name;
        std::uint32_t next = 0;
    };

    std::vector<Entry> entries_;
    std::map<std::string, std::uint32_t, std::less<>> numbers_;
    std::uint32_t last_ = 0;
};

}  // namespace twinrun
