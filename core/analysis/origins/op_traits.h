#pragma once

// What the analysis knows about PyTorch's ops. docs/verdicts.md lists the scratch outputs.

#include "core/analysis/align/op_diff.h"

namespace twinrun {

/// Whether the op adds many values into one, so that their order decides the rounding.
bool op_sums(std::string_view op);

/// Whether that output is workspace for the backward op, with unspecified bytes in it.
bool is_scratch_output(std::string_view op, std::size_t output);

/// Scratch outputs do not count.
bool results_differ(const OpPair& ops);

/// Whether the op only hands over values from outside, as `torch.tensor(…)` and a DataLoader do.
bool is_arrival(std::string_view op);

/// Whether the op draws a seed for another generator, as a DataLoader does.
bool draws_a_seed(const OpRecord& op);

/// Whether the op overwrites some cells of an input, and only that input differs. A tensor that is
/// filled piece by piece may hold anything in the cells that a later op will write.
bool only_keeps_a_difference(const OpPair& ops);

/// Whether the op was handed new memory that it need not have filled entirely. A Triton kernel may
/// mask its stores, and a grouped matrix product leaves the rows after its last group alone.
bool may_leave_cells_unwritten(const OpRecord& op);

/// Whether an input that no recorded op made could still be the model's own values, by way of a
/// kernel outside the dispatcher or of Python numbers.
bool may_come_from_the_model(const OpRecord& op, const Operand& input);

/// Whether the two calls differ in an argument that is no tensor, or in the shape that they create.
bool have_other_arguments(const OpPair& ops);

/// Whether the two calls of a max-pool picked different elements.
bool pick_differently(const OpPair& ops);

}  // namespace twinrun
