#include "core/probe/tap/channel_finder.h"

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "core/base/checksum.h"

namespace twinrun::probe {

ChannelFinder::ChannelFinder(const c10::FunctionSchema& schema)
    : group_(schema.argumentIndexWithName("process_group")) {
    if (!group_) {
        group_ = schema.argumentIndexWithName("group_name");
    } else if (schema.name().starts_with("c10d::")) {
        tag_ = schema.argumentIndexWithName("tag");  // Only messages have one.
        destination_ = schema.argumentIndexWithName("dst");
        source_ = schema.argumentIndexWithName("src");
    }
}

std::optional<Channel> ChannelFinder::of_call(c10::ArrayRef<c10::IValue> arguments) const try {
    if (!group_) {
        return std::nullopt;
    }
    const c10::IValue& argument = arguments[*group_];
    if (argument.isString()) {
        return Channel{static_cast<Hash>(checksum(argument.toStringRef()))};
    }
    const auto group = argument.toCustomClass<c10d::ProcessGroup>();
    const std::uint64_t name = checksum(group->getGroupName());
    if (!tag_) {
        return Channel{static_cast<Hash>(name)};
    }
    const auto rank_in = [&](std::optional<int> number, Rank otherwise) {
        return number ? static_cast<Rank>(arguments[*number].toInt()) : otherwise;
    };
    const bool sends = destination_.has_value();
    return Channel{.group = static_cast<Hash>(fold(name, arguments[*tag_].toInt())),
                   .from = rank_in(source_, sends ? group->getRank() : no_rank),
                   .to = rank_in(destination_, group->getRank()),
                   .gives = sends,
                   .takes = !sends};
} catch (const c10::Error&) {
    return std::nullopt;  // The argument is no process group after all, or one without a name.
}

}  // namespace twinrun::probe
