#pragma once

#include "core/trace/step.h"

namespace twinrun {

/// One of the outputs of one of a step's ops.
struct OpOutput {
    std::uint32_t op = 0;
    std::uint32_t output = 0;

    auto operator<=>(const OpOutput&) const = default;
};

/// Which op of a step wrote the memory that each op and layer reads.
struct Dataflow {
    struct Inputs {
        /// An op that writes a part of a tensor also depends on who wrote the rest.
        std::vector<OpOutput> sources;
        std::vector<LayerKey> state;               ///< The weights and buffers that it reads.
        std::vector<const Operand*> from_outside;  ///< Those that are neither.
        bool is_from_weights = false;              ///< At any remove. Masks and data are not.
    };

    /// It points into the step.
    explicit Dataflow(const Step& step);

    /// For each op: whether it is `op`, or computes from that op's results.
    [[nodiscard]] std::vector<bool> reached_from(std::size_t op) const;

    std::vector<Inputs> inputs;                    ///< For each op.
    std::vector<std::optional<OpOutput>> writers;  ///< For each layer.
};

}  // namespace twinrun
