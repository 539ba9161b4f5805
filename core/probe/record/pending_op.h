#pragma once

#include <ATen/core/ivalue.h>

#include "core/probe/read/tensor_reader.h"
#include "core/probe/tap/op_signature.h"

namespace twinrun::probe {

/// For an op that overwrites: the cells that it writes more than once. Either may be undefined.
struct Contest {
    at::Tensor count;
    at::Tensor cells;  ///< A flag for each cell of the result.
};

/// In the order of PendingOp::inputs.
std::vector<at::Tensor> tensors_read(const OpSignature& signature,
                                     c10::ArrayRef<c10::IValue> arguments);

/// In the order of PendingOp::outputs. A result that is no tensor is an undefined one.
std::vector<at::Tensor> tensors_written(const OpSignature& signature,
                                        c10::ArrayRef<c10::IValue> arguments,
                                        c10::ArrayRef<c10::IValue> results);

/// An op whose fingerprints may still be on a GPU.
struct PendingOp {
    OpRecord record;
    std::vector<FutureReading> inputs;
    std::vector<FutureReading> outputs;
    BackwardTurn turn;
    FutureTensor contested_count;
    FutureTensor contested_cells;
    bool has_signs = false;
    bool sketches_inputs = false;
    bool sketches_outputs = false;
    bool is_skipped = false;              ///< Only its tensors' buffers are read.
    std::optional<c10::Device> borrower;  ///< As in ReadRequest.
    /// A Triton kernel's arguments count as both inputs and outputs, until the hashes show which.
    bool is_triton_kernel = false;
    bool ignores_unfilled_inputs = false;
    /// Some inputs are read only when the op has run, and must be kept alive until then.
    bool needs_arguments_afterwards = false;
    /// In a capture, the generator that it draws from. Its state is known only at each replay.
    at::Generator captured_generator;
    /// If it is part of a graph, the replay that its readings are to be taken from.
    std::shared_ptr<const GraphReplay> replay;

    /// Call this before the op runs, since it may overwrite its inputs.
    void read_inputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                     TensorReader& reader);

    void read_contest(const Contest& contest, TensorReader& reader);

    /// Arguments that the op does not write to may be None, unless `needs_arguments_afterwards`.
    void read_outputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                      c10::ArrayRef<c10::IValue> results, TensorReader& reader);

    [[nodiscard]] bool is_captured() const;

    /// Call this after TensorReader::finish_step.
    OpRecord finish() &&;
};

}  // namespace twinrun::probe
