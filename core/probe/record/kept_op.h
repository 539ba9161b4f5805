#pragma once

#include "core/plan/probe_settings.h"
#include "core/probe/read/tensor_reader.h"

namespace twinrun::probe {

/// Keeps inputs and outputs of one call in full. Not thread-safe.
class KeptOp {
public:
    explicit KeptOp(OpAddress address) : address_(std::move(address)) {}

    /// Call this for each of the step's ops, in their order.
    bool is_next(const OpRecord& op);

    [[nodiscard]] bool is_still_to_come() const { return calls_seen_ <= address_.call; }

    // These return the bytes that they took.
    std::size_t keep_inputs(std::span<const at::Tensor> tensors, TensorReader& reader);
    std::size_t keep_outputs(std::span<const at::Tensor> tensors, TensorReader& reader);

    /// Writes the tensors beside the journal, if the op is this rank's. Call this after
    /// TensorReader::finish_step.
    void write(const std::filesystem::path& journal, Rank rank) const;

private:
    std::size_t keep(std::span<const at::Tensor> tensors, TensorReader& reader,
                     std::vector<FutureTensor>& copies);

    OpAddress address_;
    std::int64_t calls_seen_ = 0;
    // Null for a tensor that is not wanted or cannot be stored.
    std::vector<FutureTensor> inputs_;
    std::vector<FutureTensor> outputs_;
};

}  // namespace twinrun::probe
