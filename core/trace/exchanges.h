// Which ops of different ranks pass values to each other. A rank's nth use of a channel in a step
// meets the other ranks' nth use of that channel.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// Whether the op does nothing but pass values between processes. It returns before they arrive.
bool is_collective(std::string_view op);

/// The exchanges of one step, numbered from 0. An exchange is one collective or one message.
class Exchanges {
public:
    using Numbers = std::vector<std::size_t>;

    Exchanges() = default;

    /// Each rank's ops must be in their order. A null takes part in nothing.
    explicit Exchanges(std::span<const OpRecord* const> ops);

    [[nodiscard]] std::size_t count() const { return givers_.size(); }

    /// The exchanges into which the op at that place puts values.
    [[nodiscard]] const Numbers& given_to_by(std::size_t op) const { return parts_[op].gives; }

    /// The exchanges from which it gets values.
    [[nodiscard]] const Numbers& taken_from_by(std::size_t op) const { return parts_[op].takes; }

    /// The places of the ops that put values into the exchange.
    [[nodiscard]] const Numbers& givers_of(std::size_t exchange) const { return givers_[exchange]; }

private:
    struct Part {
        Numbers gives;
        Numbers takes;
    };

    std::vector<Part> parts_;
    std::vector<Numbers> givers_;
};

}  // namespace twinrun
