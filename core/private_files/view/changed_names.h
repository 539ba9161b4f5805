#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace twinrun::files {

inline std::uint64_t hash_of(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

/// One bit for each hash. It may claim a hash that was never added, but never misses one.
template <std::size_t Words>
class HashBits {
public:
    void add(std::uint64_t hash) { words_[hash / 64 % Words] |= std::uint64_t{1} << hash % 64; }

    [[nodiscard]] bool may_contain(std::uint64_t hash) const {
        return (words_[hash / 64 % Words] >> hash % 64 & 1) != 0;
    }

    void add_all_of(const HashBits& other) {
        for (std::size_t word = 0; word < Words; ++word) {
            words_[word] |= other.words_[word];
        }
    }

    void fill() { std::ranges::fill(words_, ~std::uint64_t{0}); }

private:
    std::array<std::atomic<std::uint64_t>, Words> words_;
};

/// Remembers the name, without its folder, of every file that a run has written or removed. All
/// processes of the run share it in memory. A name that is not in it needs no look into the private
/// files, which is what keeps reading a data set as fast as without twinrun.
class ChangedNames {
public:
    /// Call this before making the change.
    void add(std::string_view name) {
        const std::uint64_t hash = hash_of(name);
        few_.add(hash >> 32);
        many_.add(hash);
    }

    [[nodiscard]] bool may_contain(std::string_view name) const {
        const std::uint64_t hash = hash_of(name);
        return few_.may_contain(hash >> 32) && many_.may_contain(hash);
    }

    void add_all_of(const ChangedNames& other) {
        few_.add_all_of(other.few_);
        many_.add_all_of(other.many_);
        has_changed_a_link = other.has_changed_a_link.load();
    }

    void add_every_name() {
        few_.fill();
        many_.fill();
    }

    /// Counts the real folders and links that the run has removed or replaced. After each, a path
    /// that used to lead to a real folder may lead somewhere else.
    std::atomic<std::uint64_t> rerouted_folders;
    /// Whether a link was among those. Real files may then lie on a path that the run cannot take.
    std::atomic<bool> has_changed_a_link;

private:
    /// Small enough to stay in the processor's cache, and enough to rule most names out while the
    /// run has written few.
    HashBits<64> few_;
    HashBits<std::size_t{1} << 14> many_;
};

}  // namespace twinrun::files
