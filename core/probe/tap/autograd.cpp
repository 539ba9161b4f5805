#include "core/probe/tap/autograd.h"

#include <ATen/SequenceNumber.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/graph_task.h>

namespace twinrun::probe {
namespace {

class GradientHook final : public torch::autograd::FunctionPreHook {
public:
    GradientHook(std::size_t output, std::function<void(const at::Tensor&)> take)
        : output_(output), take_(std::move(take)) {}

    torch::autograd::variable_list operator()(
        const torch::autograd::variable_list& gradients) override {
        take_(gradients.at(output_));
        return gradients;
    }

private:
    std::size_t output_;
    std::function<void(const at::Tensor&)> take_;
};

}  // namespace

int current_backward_pass() {
    return torch::autograd::get_current_graph_task_id();
}

std::optional<NodeId> running_node() {
    const auto node = torch::autograd::get_current_node();
    return node ? std::optional(NodeId{node->thread_id(), node->sequence_nr()}) : std::nullopt;
}

NodeId newest_node() {
    return {at::RecordFunction::currentThreadId(), at::sequence_number::peek() - 1};
}

bool is_recomputing_in_python() {
    const auto node = c10::GradMode::is_enabled() ? torch::autograd::get_current_node() : nullptr;
    if (!node) {
        return false;
    }
    // By its name, because that class's header includes Python's.
    const torch::autograd::Node& running = *node;
    return std::string_view(typeid(running).name()).ends_with("6PyNodeE");
}

void watch_gradient(const at::Tensor& tensor, std::function<void(const at::Tensor&)> take) {
    // Not through grad_fn(), which may make a view a new node, and so reorder the backward pass.
    if (const auto* const meta = torch::autograd::impl::get_autograd_meta(tensor);
        meta != nullptr && meta->grad_fn_) {
        meta->grad_fn_->add_tensor_pre_hook(
            std::make_unique<GradientHook>(meta->output_nr_, std::move(take)));
    }
}

}  // namespace twinrun::probe
