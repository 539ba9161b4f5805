#pragma once

// What the analysis knows about PyTorch's ops.

#include "core/analysis/align/op_diff.h"

namespace twinrun {

/// Whether the op adds many values into one, so that their order decides the rounding.
bool op_sums(std::string_view op);

bool results_differ(const OpPair& ops);

/// Whether the two calls agree in a result that has elements.
bool has_an_equal_result(const OpPair& ops);

/// Whether that result only accompanies the first, as do the seed and the workspace that a forward
/// op saves for its backward.
bool is_side_result(const OpRecord& op, std::size_t output);

bool main_results_agree(const OpPair& ops);

/// Whether the op only hands over values from outside, as `torch.tensor(…)` and a DataLoader do.
bool is_arrival(std::string_view op);

/// Whether the op draws a seed for another generator, as a DataLoader does.
bool draws_a_seed(const OpRecord& op);

/// Whether the op overwrites some cells of an input, and only that input differs. A tensor that is
/// filled piece by piece may hold anything in the cells that a later op will write.
bool only_keeps_a_difference(const OpPair& ops);

/// Whether an input that no recorded op made could still be the model's own values, by way of a
/// kernel outside the dispatcher or of Python numbers.
bool may_come_from_the_model(const OpRecord& op, const Operand& input);

/// Whether the two calls differ in an argument that is no tensor, or in the shape that they create.
bool have_other_arguments(const OpPair& ops);

/// Whether the two calls of a max-pool picked different elements.
bool pick_differently(const OpPair& ops);

}  // namespace twinrun
