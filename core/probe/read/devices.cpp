#include "core/probe/read/devices.h"

#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/DeviceGuard.h>
#include <dlfcn.h>

#include <filesystem>

#include "core/base/collect.h"
#include "kernels/device/buffer.h"
#include "kernels/device/cuda/compiler.h"
#include "kernels/device/cuda/driver.h"

namespace twinrun::probe {
namespace {

using kernels::cuda::Devices;

class PyTorchAllocator final : public kernels::Allocator {
public:
    [[nodiscard]] std::shared_ptr<void> on_device(int device, std::size_t size) const override {
        const c10::DeviceGuard guard({c10::kCUDA, static_cast<c10::DeviceIndex>(device)});
        return from(*at::detail::getCUDAHooks().getCUDADeviceAllocator(), size);
    }

    [[nodiscard]] std::shared_ptr<void> pinned(std::size_t size) const override {
        return from(*at::detail::getCUDAHooks().getPinnedMemoryAllocator(), size);
    }

private:
    static std::shared_ptr<void> from(c10::Allocator& allocator, std::size_t size) {
        const auto owner = std::make_shared<c10::DataPtr>(allocator.allocate(size));
        return {owner, owner->get()};
    }
};

/// c10::cuda::CUDAStream is a c10::Stream with more methods, and this is the one that gives the
/// driver's handle. It is looked up by name because its header includes CUDA's.
using StreamHandleGetter = void* (*)(const c10::Stream*);
StreamHandleGetter stream_handle_getter() {
    static void* const found = find_cuda_function("_ZNK3c104cuda10CUDAStream6streamEv");
    return reinterpret_cast<StreamHandleGetter>(found);
}

Devices find_usable_gpus() {
    // ROCm's PyTorch calls its devices "cuda" too, and has no libtorch_cuda.
    if (stream_handle_getter() == nullptr) {
        return {.why_none = "this PyTorch was built without CUDA"};
    }
    const Devices& devices = kernels::cuda::find_devices();
    if (devices.gpus.empty()) {
        return devices;
    }
    if (!at::detail::getCUDAHooks().hasCUDA()) {
        return {.why_none = "this PyTorch cannot use the installed driver"};
    }
    try {
        // PyTorch reaches its own NVRTC through this library, wherever it was installed from.
        Dl_info beside{};
        dladdr(reinterpret_cast<void*>(stream_handle_getter()), &beside);
        kernels::cuda::load_compiler(
            std::filesystem::path(beside.dli_fname).replace_filename("libcaffe2_nvrtc.so"));
    } catch (const std::runtime_error& error) {
        return {.why_none = error.what()};
    }
    return devices;
}

bool has_kernels(c10::DeviceIndex gpu) {
    static const std::vector<bool>& of_gpus = *new auto(collect(usable_gpus().gpus, [](auto& each) {
        return kernels::cuda::can_compile_for(each.architecture);
    }));
    return gpu < std::ssize(of_gpus) && of_gpus[gpu];
}

c10::Stream current_stream(c10::Device device) {
    return c10::impl::getDeviceGuardImpl(device.type())->getStream(device);
}

}  // namespace

const Devices& usable_gpus() {
    static const Devices& found = *new Devices(find_usable_gpus());  // Ops may run during exit.
    return found;
}

std::optional<kernels::Executor> executor_for(c10::Device device) {
    if (device.is_cpu()) {
        return kernels::Executor{.cpu_threads = at::get_num_threads()};
    }
    if (!device.is_cuda() || usable_gpus().gpus.empty()) {
        return std::nullopt;
    }
    static const PyTorchAllocator& allocator = *new PyTorchAllocator;
    const c10::Stream stream = current_stream(device);
    if (!has_kernels(stream.device_index())) {
        return std::nullopt;
    }
    return kernels::Executor{.cuda_device = stream.device_index(),
                             .cuda_stream = stream_handle_getter()(&stream),
                             .allocator = &allocator};
}

std::string why_no_kernels(c10::Device device) {
    if (!device.is_cuda()) {
        return "twinrun has no kernels for " + c10::DeviceTypeName(device.type(), true) +
               " devices";
    }
    return usable_gpus().gpus.empty() ? usable_gpus().why_none
                                      : "twinrun's kernels need compute capability 7.0 or newer";
}

bool is_capturing(c10::Device device) {
    const auto executor = device.is_cpu() ? std::nullopt : executor_for(device);
    return executor && kernels::cuda::is_capturing(*executor);
}

void wait_for(c10::Device device) {
    if (!device.is_cpu()) {
        current_stream(device).synchronize();
    }
}

void* find_cuda_function(const char* name) {
    static void* const library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    return library != nullptr ? dlsym(library, name) : nullptr;
}

}  // namespace twinrun::probe
