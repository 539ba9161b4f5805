#pragma once

// Autograd has a thread for each device, so the backward ops of a model that spans devices come in
// an order that depends on timing. Twins could not be paired like that.

#include <span>
#include <thread>

#include "core/trace/step.h"

namespace twinrun::probe {

/// Who ran an op or read a layer's gradient in a backward pass, and for which forward op.
struct BackwardTurn {
    static constexpr std::uint32_t no_forward_op = ~std::uint32_t{0};

    std::thread::id thread;                    ///< No thread's outside a backward pass.
    std::uint32_t forward_op = no_forward_op;  ///< Counted in the step.
};

/// Puts each pass that ran on several threads into the reverse order of its forward ops, as one
/// thread would have run it. There is a turn for each op and each layer of the step.
void order_backward_passes(Step& step, std::span<const BackwardTurn> of_ops,
                           std::span<const BackwardTurn> of_layers);

}  // namespace twinrun::probe
