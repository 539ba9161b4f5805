#pragma once

#include <ATen/core/function_schema.h>

#include <optional>

#include "core/trace/step.h"

namespace twinrun::probe {

/// Tells from an op's arguments with whom it communicates. Any op that takes a process group, or
/// the name of one, is taken to use it.
class ChannelFinder {
public:
    explicit ChannelFinder(const c10::FunctionSchema& schema);

    [[nodiscard]] std::optional<Channel> of_call(c10::ArrayRef<c10::IValue> arguments) const;

private:
    // The numbers of the arguments.
    std::optional<int> group_;
    std::optional<int> tag_;
    std::optional<int> destination_;
    std::optional<int> source_;
};

}  // namespace twinrun::probe
