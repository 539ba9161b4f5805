#include "core/probe/tap/op_signature.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>

#include "core/base/words.h"
#include "core/trace/exchanges.h"

namespace twinrun::probe {
namespace {

bool allocates_only(std::string_view op) {
    return is_one_of(op, {"aten::empty_like", "aten::new_empty", "aten::new_empty_strided"});
}

bool only_arranges_memory(std::string_view op) {
    return is_one_of(op,
                     {"_c10d_functional::_wrap_tensor_autograd", "_c10d_functional::wait_tensor",
                      "aten::_unsafe_view", "aten::empty", "aten::record_stream", "aten::resize_",
                      "aten::resize_as_", "aten::set_"});
}

/// c10d's schemas do not say what an op writes. We take it to be every argument of an in-place op
/// that is not named "input…".
OpSignature::Argument use_in_collective(std::string_view op, const c10::Argument& argument) {
    const bool only_receives =
        argument.name().starts_with("output") || op.starts_with("c10d::recv");
    return {.is_read = !only_receives,
            .is_written = op.ends_with('_') && !argument.name().starts_with("input")};
}

/// The op takes at most the shape of its first argument, or overwrites it.
bool ignores_values_of_self(std::string_view op) {
    return (op.starts_with("aten::") && op.ends_with("_like")) || op.starts_with("aten::new_") ||
           is_one_of(op, {"aten::_foreach_copy_", "aten::_foreach_zero_", "aten::bernoulli_",
                          "aten::cauchy_", "aten::copy_", "aten::exponential_", "aten::fill_",
                          "aten::geometric_", "aten::log_normal_", "aten::normal_", "aten::random_",
                          "aten::uniform_", "aten::zero_"});
}

/// Batch norm updates its running statistics without saying so in its schema.
bool is_written_silently(std::string_view op, const c10::Argument& argument) {
    return is_one_of(op,
                     {"aten::batch_norm_gather_stats", "aten::batch_norm_gather_stats_with_counts",
                      "aten::batch_norm_update_stats", "aten::cudnn_batch_norm",
                      "aten::miopen_batch_norm", "aten::native_batch_norm"}) &&
           argument.name().starts_with("running_");
}

bool is_written(const c10::Argument& argument) {
    return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

bool is_view(const c10::Argument& result) {
    return result.alias_info() != nullptr && !result.alias_info()->isWrite();
}

}  // namespace

OpSignature::OpSignature(const c10::OperatorHandle& op)
    : name(op.schema().name()), draws_random_numbers(op.hasTag(at::Tag::nondeterministic_seeded)) {
    const c10::FunctionSchema& schema = op.schema();
    const std::string& text = name.text();
    may_fill_inputs = is_collective = twinrun::is_collective(text);
    for (const c10::Argument& argument : schema.arguments()) {
        const bool is_unread_self = arguments.empty() && ignores_values_of_self(text);
        arguments.push_back(is_collective
                                ? use_in_collective(text, argument)
                                : Argument{.is_read = !argument.is_out() && !is_unread_self,
                                           .is_written = is_written(argument) ||
                                                         is_written_silently(text, argument)});
    }
    for (const c10::Argument& result : schema.returns()) {
        result_is_new.push_back(!is_written(result) && !text.starts_with("c10d::"));
    }
    // FSDP fills this rank's part of a buffer, and returns that part and the whole. A collective
    // fills the rest later.
    if (text == "fsdp::all_gather_copy_in") {
        arguments.at(1).is_read = schema.arguments()[1].name() != "all_gather_output";
        result_is_new.back() = false;
    }
    allocates = allocates_only(text) && schema.overload_name().empty();
    is_arrival = text == "aten::lift_fresh";
    rectifies =
        is_one_of(text, {"aten::leaky_relu", "aten::leaky_relu_", "aten::relu", "aten::relu_"});
    const bool is_for_each_element =
        text.starts_with("aten::_foreach_") &&
        (text.ends_with('_') || is_one_of(text, {"aten::_foreach_add", "aten::_foreach_sqrt"}));
    is_elementwise = (op.hasTag(at::Tag::pointwise) || is_for_each_element) &&
                     !draws_random_numbers && !rectifies && !text.ends_with("copy_");
    gathers = is_one_of(text, {"aten::cat", "aten::stack"});
    is_builtin = text.starts_with("aten::");
    pins_memory = text == "aten::_pin_memory";
    if (is_one_of(text, {"aten::_foreach_copy_", "aten::copy_"})) {
        non_blocking = schema.argumentIndexWithName("non_blocking");
    }
    computes = is_arrival || (!allocates_only(text) && !only_arranges_memory(text) &&
                              !op.hasTag(at::Tag::inplace_view) &&
                              std::ranges::none_of(schema.returns(), is_view));
}

OpSignature OpSignature::of_batch() {
    OpSignature signature(pseudo_ops::batch);
    signature.arguments.emplace_back();
    signature.is_arrival = true;
    return signature;
}

OpSignature OpSignature::of_compiled_graph() {
    OpSignature signature(pseudo_ops::compiled);
    signature.arguments = {{}, {.is_read = false, .is_written = true}};
    signature.result_is_new = {true};
    return signature;
}

OpSignature OpSignature::of_triton_kernel(std::string_view kernel) {
    OpSignature signature(std::string(pseudo_ops::triton_prefix).append(kernel));
    signature.arguments = {{.is_written = true}, {}};
    signature.result_is_new = {true};
    signature.is_triton_kernel = true;
    signature.may_fill_inputs = true;
    return signature;
}

OpSignature OpSignature::of_read_out(std::string_view way) {
    OpSignature signature(std::string(pseudo_ops::read_out_prefix).append(way));
    signature.arguments.emplace_back();
    signature.is_read_out = true;
    signature.may_fill_inputs = signature.name.text() == pseudo_ops::read_out_by_numpy;
    return signature;
}

}  // namespace twinrun::probe
