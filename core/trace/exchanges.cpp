#include "core/trace/exchanges.h"

#include <map>
#include <set>
#include <tuple>

namespace twinrun {
namespace {

std::span<const Channel> channels_of(const OpRecord* op) {
    // Recordings of formats 1 and 2 name no channels, so all their collectives share one.
    static const Channel common;
    if (op == nullptr || op->on_side_thread || op->rank == no_rank) {
        return {};
    }
    return op->channels.empty() && is_collective(op->name.text()) ? std::span(&common, 1)
                                                                  : std::span(op->channels);
}

/// Each group and rank that accepts a message from any sender.
std::set<std::pair<Hash, Rank>> open_mailboxes(std::span<const OpRecord* const> ops) {
    std::set<std::pair<Hash, Rank>> mailboxes;
    for (const OpRecord* op : ops) {
        for (const Channel& channel : channels_of(op)) {
            if (channel.from == no_rank && channel.to != no_rank) {
                mailboxes.emplace(channel.group, channel.to);
            }
        }
    }
    return mailboxes;
}

}  // namespace

bool is_collective(std::string_view op) {
    return op.starts_with("c10d::") || op.starts_with("_c10d_functional");
}

Exchanges::Exchanges(std::span<const OpRecord* const> ops) : parts_(ops.size()) {
    using Route = std::tuple<Hash, Rank, Rank>;
    const auto mailboxes = open_mailboxes(ops);
    std::map<std::pair<Route, Rank>, std::size_t> uses;
    std::map<std::pair<Route, std::size_t>, std::size_t> numbers;
    for (std::size_t op = 0; op < ops.size(); ++op) {
        for (const Channel& channel : channels_of(ops[op])) {
            // Which sender such a rank has heard is unknown, so all of its messages count as one.
            const bool is_open = mailboxes.contains({channel.group, channel.to});
            const Route route{channel.group, is_open ? no_rank : channel.from, channel.to};
            const std::size_t use = is_open ? 0 : uses[{route, ops[op]->rank}]++;
            const std::size_t exchange =
                numbers.try_emplace({route, use}, numbers.size()).first->second;
            givers_.resize(numbers.size());
            if (channel.gives) {
                parts_[op].gives.push_back(exchange);
                givers_[exchange].push_back(op);
            }
            if (channel.takes) {
                parts_[op].takes.push_back(exchange);
            }
        }
    }
}

}  // namespace twinrun
