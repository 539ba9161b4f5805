#pragma once

// The functions of NVIDIA's driver that the kernels use. They are declared here and looked up as
// the program runs, so that building twinrun takes no part of CUDA and any driver will do.

#include <cstddef>
#include <cstdint>

#include "kernels/device/cuda/shared_library.h"

namespace twinrun::kernels::cuda {

/// Contexts, streams, modules, functions and device addresses are all passed as void pointers.
struct Driver {
    using Status = int;

    // These constants repeat the values in cuda.h.
    static constexpr int multiprocessor_count = 16;
    static constexpr int capability_major = 75;
    static constexpr int capability_minor = 76;
    static constexpr int relaxed_capture_mode = 2;
    static constexpr int pointer_on_device = 3;
    static constexpr unsigned non_blocking_stream = 1;

    SharedLibrary library{"libcuda.so.1", "no NVIDIA driver is installed"};

    Status (*initialise)(unsigned) = library["cuInit"];
    Status (*version)(int*) = library["cuDriverGetVersion"];
    Status (*describe_error)(Status, const char**) = library["cuGetErrorString"];

    Status (*count_devices)(int*) = library["cuDeviceGetCount"];
    Status (*device)(int*, int) = library["cuDeviceGet"];
    Status (*name)(char*, int, int) = library["cuDeviceGetName"];
    Status (*attribute)(int*, int, int) = library["cuDeviceGetAttribute"];

    Status (*retain_context)(void**, int) = library["cuDevicePrimaryCtxRetain"];
    Status (*push_context)(void*) = library["cuCtxPushCurrent_v2"];
    Status (*pop_context)(void**) = library["cuCtxPopCurrent_v2"];

    Status (*load_module)(void**, const void*) = library["cuModuleLoadData"];
    Status (*find_function)(void**, void*, const char*) = library["cuModuleGetFunction"];
    Status (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                     void*, void**, void**) = library["cuLaunchKernel"];

    Status (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
    Status (*pointer_attribute)(void*, int, const void*) = library["cuPointerGetAttribute"];
    Status (*upload)(void*, const void*, std::size_t, void*) = library["cuMemcpyHtoDAsync_v2"];
    Status (*download)(void*, const void*, std::size_t, void*) = library["cuMemcpyDtoHAsync_v2"];
    Status (*fill)(void*, unsigned char, std::size_t, void*) = library["cuMemsetD8Async"];

    Status (*create_stream)(void**, unsigned) = library["cuStreamCreate"];
    Status (*destroy_stream)(void*) = library["cuStreamDestroy_v2"];
    Status (*synchronize)(void*) = library["cuStreamSynchronize"];
    Status (*capture_status)(void*, int*) = library["cuStreamIsCapturing"];
    Status (*exchange_capture_mode)(int*) = library["cuThreadExchangeStreamCaptureMode"];
};

/// Throws if the driver is missing or does not start. The message is a clause that gives the cause.
const Driver& driver();

/// Throws "CUDA could not <action>: …" unless `status` is success.
void check(Driver::Status status, const char* action);

/// Makes the GPU's primary context, which PyTorch uses too, current on this thread for its scope.
class DeviceScope {
public:
    explicit DeviceScope(int device);
    ~DeviceScope();
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;

private:
    const Driver* driver_;
};

/// While a graph is being captured, CUDA refuses to allocate or wait, even for work that has
/// nothing to do with the graph. This guard lifts that ban for the calling thread.
class RelaxedCapture {
public:
    RelaxedCapture() { driver_->exchange_capture_mode(&mode_); }
    ~RelaxedCapture() { driver_->exchange_capture_mode(&mode_); }
    RelaxedCapture(const RelaxedCapture&) = delete;
    RelaxedCapture& operator=(const RelaxedCapture&) = delete;

private:
    const Driver* driver_ = &driver();
    int mode_ = Driver::relaxed_capture_mode;
};

}  // namespace twinrun::kernels::cuda
