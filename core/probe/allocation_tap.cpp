#include "core/probe/allocation_tap.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <torch/library.h>

#include "core/probe/recorder.h"
#include "core/probe/untapped.h"

namespace twinrun::probe {
namespace {

Recorder*& allocations_recorder() {
    static Recorder* recorder = nullptr;
    return recorder;
}

at::Tensor announced(at::Tensor tensor) {
    if (Recorder* const recorder = allocations_recorder();
        !Untapped::is_active() && recorder->is_on() && !at::in_parallel_region()) {
        recorder->add_allocation(tensor);
    }
    return tensor;
}

at::Tensor allocate(c10::SymIntArrayRef size, std::optional<c10::ScalarType> dtype,
                    std::optional<c10::Layout> layout, std::optional<c10::Device> device,
                    std::optional<bool> pinned, std::optional<c10::MemoryFormat> format) {
    const c10::DispatchKeySet backend(c10::computeDispatchKey(dtype, layout, device));
    return announced(at::_ops::empty_memory_format::redispatch(backend, size, dtype, layout, device,
                                                               pinned, format));
}

at::Tensor allocate_strided(c10::SymIntArrayRef size, c10::SymIntArrayRef strides,
                            std::optional<c10::ScalarType> dtype, std::optional<c10::Layout> layout,
                            std::optional<c10::Device> device, std::optional<bool> pinned) {
    const c10::DispatchKeySet backend(c10::computeDispatchKey(dtype, layout, device));
    return announced(
        at::_ops::empty_strided::redispatch(backend, size, strides, dtype, layout, device, pinned));
}

struct NoWarnings final : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
};

}  // namespace

AllocationTap::AllocationTap(Recorder& recorder)
    : kernels_(std::make_unique<torch::Library>(
          torch::Library::IMPL, "aten", c10::DispatchKey::BackendSelect, __FILE__, __LINE__)) {
    allocations_recorder() = &recorder;
    NoWarnings about_replacing_a_kernel;
    const c10::WarningUtils::WarningHandlerGuard quiet(&about_replacing_a_kernel);
    kernels_->impl("empty.memory_format", TORCH_FN(allocate));
    kernels_->impl("empty_strided", TORCH_FN(allocate_strided));
}

AllocationTap::~AllocationTap() = default;

}  // namespace twinrun::probe
