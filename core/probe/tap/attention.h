#pragma once

// What the fused attention of GPUs needs beyond other ops.

#include <ATen/core/stack.h>
#include <c10/util/ArrayRef.h>
#include <torch/library.h>

#include <optional>

namespace twinrun::probe {

/// Attention returns the seed of its dropout for the backward op. Without dropout, nothing writes
/// or reads those results. The probe zeroes them, so that the backward op has the same inputs in
/// every run, and a replay can find it by them.
class UnusedSeeds {
public:
    explicit UnusedSeeds(const c10::FunctionSchema& schema);

    /// The numbers of the results that this call will leave unwritten.
    [[nodiscard]] c10::ArrayRef<std::size_t> of_call(c10::ArrayRef<c10::IValue> arguments) const;

    static void zero(c10::ArrayRef<std::size_t> unused, c10::ArrayRef<c10::IValue> results);

private:
    std::optional<int> dropout_argument_;
    std::vector<std::size_t> without_dropout_;
    std::vector<std::size_t> with_dropout_;
};

/// cuDNN's attention has no deterministic backward, and the backend is chosen in the forward. While
/// the result lives, scaled_dot_product_attention chooses among the other backends.
std::unique_ptr<torch::Library> keep_attention_off_cudnn();

}  // namespace twinrun::probe
