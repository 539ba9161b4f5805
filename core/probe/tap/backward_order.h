#pragma once

// Autograd has a thread for each device, so the backward ops of a model that spans devices come in
// an order that depends on timing. The ops of two runs could not be paired in that order.

#include <span>
#include <thread>

#include "core/trace/step.h"

namespace twinrun::probe {

/// The thread that ran a backward op or read a layer's gradient, and the forward op it was for.
struct BackwardTurn {
    static constexpr std::uint32_t no_forward_op = ~std::uint32_t{0};

    std::thread::id thread;                    ///< The default id outside a backward pass.
    std::uint32_t forward_op = no_forward_op;  ///< Counted in the step.
};

/// Puts each pass that ran on several threads into the reverse order of its forward ops, as one
/// thread would have run it. There is a turn for each op and each layer of the step.
void order_backward_passes(Step& step, std::span<const BackwardTurn> of_ops,
                           std::span<const BackwardTurn> of_layers);

}  // namespace twinrun::probe
