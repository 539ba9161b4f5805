#include "core/probe/tap/allocation_tap.h"

#include <ATen/Parallel.h>
#include <ATen/core/dispatch/DispatchKeyExtractor.h>
#include <ATen/ops/_to_copy_ops.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>

#include "core/probe/record/open_step.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {
namespace {

OpenStep* step_of_allocations = nullptr;

thread_local bool is_converting = false;

at::Tensor announced(at::Tensor tensor) {
    if (OpenStep* const step = step_of_allocations; !is_converting &&
                                                    !RecordingPause::is_active() && step->is_on &&
                                                    step->has_ops && !at::in_parallel_region()) {
        step->add_allocation(tensor);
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

/// `to` fills what it allocates at once. Under autocast it is half of all ops, and on a GPU each
/// allocation that is announced costs a launch.
at::Tensor convert(const at::Tensor& tensor, std::optional<c10::ScalarType> dtype,
                   std::optional<c10::Layout> layout, std::optional<c10::Device> device,
                   std::optional<bool> pinned, bool non_blocking,
                   std::optional<c10::MemoryFormat> format) {
    const ScopedValue converting(is_converting, true);
    const c10::DispatchKeySet backends = c10::impl::computeDispatchKeySet(
        c10::DispatchKeySet(c10::computeDispatchKey(dtype, layout, device)) | tensor.key_set(),
        {c10::DispatchKeySet::FULL_AFTER, c10::DispatchKey::BackendSelect});
    return at::_ops::_to_copy::redispatch(backends, tensor, dtype, layout, device, pinned,
                                          non_blocking, format);
}

struct NoWarnings final : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
};

}  // namespace

std::unique_ptr<torch::Library> tap_allocations(OpenStep& step) {
    auto kernels = std::make_unique<torch::Library>(
        torch::Library::IMPL, "aten", c10::DispatchKey::BackendSelect, __FILE__, __LINE__);
    step_of_allocations = &step;
    NoWarnings about_replacing_a_kernel;
    const c10::WarningUtils::WarningHandlerGuard quiet(&about_replacing_a_kernel);
    kernels->impl("empty.memory_format", TORCH_FN(allocate));
    kernels->impl("empty_strided", TORCH_FN(allocate_strided));
    kernels->impl("_to_copy", TORCH_FN(convert));
    return kernels;
}

}  // namespace twinrun::probe
