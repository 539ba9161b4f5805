#include "core/analysis/align/layer_pairs.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace twinrun {
namespace {

/// Indices into run A's records and into run B's.
using Group = std::array<std::vector<std::size_t>, 2>;

LayerKey without_call_number(const LayerKey& key) {
    LayerNameParts parts = *key.name;
    parts.call = 1;
    return {LayerName(parts), key.role};
}

template <class Record>
class Pairing {
public:
    Pairing(const std::vector<Record>& a, const std::vector<Record>& b)
        : runs_{&a, &b}, is_taken_(b.size()) {
        pairs_.reserve(a.size());
        for (const Record& record : a) {
            pairs_.push_back({&record, nullptr});
        }
    }

    /// Of the records that are not paired yet.
    [[nodiscard]] std::unordered_map<LayerKey, Group> groups(const auto& key_of) const {
        std::unordered_map<LayerKey, Group> all;
        for (const std::size_t run : {0, 1}) {
            for (std::size_t index = 0; index < runs_[run]->size(); ++index) {
                if (run == 0 ? pairs_[index].b == nullptr : !is_taken_[index]) {
                    all[key_of((*runs_[run])[index].key)][run].push_back(index);
                }
            }
        }
        return all;
    }

    /// Only if both runs have as many, and all of them fit.
    bool pair_in_order(const Group& group, const auto& fits) {
        const bool all_fit = std::ranges::equal(
            group[0], group[1],
            [&](std::size_t a, std::size_t b) { return fits((*runs_[0])[a], (*runs_[1])[b]); });
        for (std::size_t place = 0; all_fit && place < group[0].size(); ++place) {
            pair(group[0][place], group[1][place]);
        }
        return all_fit;
    }

    void pair_where(const Group& group, const auto& fits) {
        for (const std::size_t a : group[0]) {
            for (const std::size_t b : group[1]) {
                if (pairs_[a].b == nullptr && !is_taken_[b] &&
                    fits((*runs_[0])[a], (*runs_[1])[b])) {
                    pair(a, b);
                }
            }
        }
    }

    std::vector<RecordPair<Record>> finish() {
        for (std::size_t b = 0; b < is_taken_.size(); ++b) {
            if (!is_taken_[b]) {
                pairs_.push_back({nullptr, &(*runs_[1])[b]});
            }
        }
        return std::move(pairs_);
    }

    void pair(std::size_t a, std::size_t b) {
        pairs_[a].b = &(*runs_[1])[b];
        is_taken_[b] = true;
    }

private:
    std::array<const std::vector<Record>*, 2> runs_;
    std::vector<RecordPair<Record>> pairs_;
    std::vector<bool> is_taken_;
};

}  // namespace

template <class Record>
std::vector<RecordPair<Record>> pair_layers(const std::vector<Record>& a,
                                            const std::vector<Record>& b,
                                            const OpMatches& matches) {
    Pairing pairing(a, b);
    if (std::ranges::equal(a, b, {}, &Record::key, &Record::key)) {
        for (std::size_t index = 0; index < a.size(); ++index) {
            pairing.pair(index, index);
        }
        return pairing.finish();
    }
    for (const auto& [key, group] : pairing.groups(without_call_number)) {
        if (!pairing.pair_in_order(group, [](const Record&, const Record&) { return true; })) {
            pairing.pair_where(group, [](const Record& x, const Record& y) {
                return x.operand.hash == y.operand.hash;
            });
            pairing.pair_where(group, [&](const Record& x, const Record& y) {
                return x.ops_before > 0 && x.ops_before <= matches.size() &&
                       matches[x.ops_before - 1] == y.ops_before - 1;
            });
        }
    }
    for (const auto& [key, group] :
         pairing.groups([](const LayerKey& of) { return LayerKey{{}, of.role}; })) {
        pairing.pair_in_order(group, [](const Record& x, const Record& y) {
            return x.operand.layout == y.operand.layout;
        });
    }
    return pairing.finish();
}

template std::vector<LayerPair> pair_layers(const std::vector<LayerRecord>&,
                                            const std::vector<LayerRecord>&, const OpMatches&);
template std::vector<RecordPair<FoundState>> pair_layers(const std::vector<FoundState>&,
                                                         const std::vector<FoundState>&,
                                                         const OpMatches&);

}  // namespace twinrun
