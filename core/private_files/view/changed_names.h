#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace twinrun::files {

inline std::uint64_t hash_of(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

/// Remembers the name, without its folder, of every file that a run has written or removed. All
/// processes of the run share it in memory. A name that is not in it needs no look into the private
/// files, which is what keeps reading a data set as fast as without twinrun.
///
/// It has one bit for each hash, so it may claim a name that was never added, but never misses one.
class ChangedNames {
public:
    /// Call this before making the change.
    void add(std::string_view name) {
        const std::uint64_t hash = hash_of(name);
        words_[hash / 64 % words_.size()] |= std::uint64_t{1} << hash % 64;
    }

    [[nodiscard]] bool may_contain(std::string_view name) const {
        const std::uint64_t hash = hash_of(name);
        return (words_[hash / 64 % words_.size()] >> hash % 64 & 1) != 0;
    }

    void add_all_of(const ChangedNames& other) {
        for (std::size_t word = 0; word < words_.size(); ++word) {
            words_[word] |= other.words_[word];
        }
    }

    void add_every_name() {
        for (auto& word : words_) {
            word = ~std::uint64_t{0};
        }
    }

    /// Counts the real folders and links that the run has removed or replaced. After each, a path
    /// that used to lead to a real folder may lead somewhere else.
    std::atomic<std::uint64_t> rerouted_folders;

private:
    std::array<std::atomic<std::uint64_t>, std::size_t{1} << 14> words_;
};

}  // namespace twinrun::files
