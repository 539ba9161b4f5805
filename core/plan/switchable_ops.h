#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace twinrun {

/// An op for which twinrun has kernels of its own.
struct SwitchableOp {
    std::string name;                   ///< As reports give it: "aten::…".
    std::string title;                  ///< What a person calls the layer.
    std::vector<std::string> variants;  ///< Other names under which it reaches the dispatcher.
};

const std::vector<SwitchableOp>& switchable_ops();

/// By its name or a variant's. Null if there is no such op.
const SwitchableOp* find_switchable_op(std::string_view name);

/// Ops that can race, and for which `deterministic` turns on PyTorch's own setting instead.
const std::vector<std::string>& delegated_ops();

/// This op has no deterministic kernel, so `deterministic` makes the forward use another backend.
constexpr std::string_view cudnn_attention_backward =
    "aten::_scaled_dot_product_cudnn_attention_backward";

/// Nor has this one, whose backend the program has picked by itself.
constexpr std::string_view cudnn_packed_attention_backward = "aten::_cudnn_attention_backward";

bool is_delegated_op(std::string_view name);

/// What --kernels calls the op. Empty if it is neither switchable nor delegated.
std::string switch_name(std::string_view op);

}  // namespace twinrun
