// libcuda.so.1: the functions of NVIDIA's driver that twinrun and PyTorch call, with the types of
// the real header. CMake adds a stub that fails for each of the other functions.

#include <cuda.h>
#include <elf.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "kernels/device/cuda/driver.h"
#include "tests/simulated_gpu/copies.h"
#include "tests/simulated_gpu/own_kernels.h"
#include "tests/simulated_gpu/threads.h"

using namespace twinrun::simulated;

// twinrun does not include cuda.h, and repeats these values from it.
using twinrun::kernels::cuda::Driver;
static_assert(Driver::multiprocessor_count == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT &&
              Driver::capability_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR &&
              Driver::capability_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR &&
              Driver::relaxed_capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED &&
              Driver::non_blocking_stream == CU_STREAM_NON_BLOCKING);

struct CUctx_st {
    int device;
};

struct CUmod_st {
    std::string image;
    int device;
};

struct CUfunc_st {
    const OwnKernel* kernel;
    int device;
};

namespace {

CUresult call(const std::function<void()>& body) {
    return static_cast<CUresult>(status_of(body));
}

CUcontext context_of(int device) {
    static std::array<CUctx_st, 2> contexts{{{0}, {1}}};
    return &contexts.at(device);
}

/// The devices that were current before this thread pushed its contexts.
std::vector<int>& devices_beneath() {
    thread_local std::vector<int> devices;
    return devices;
}

/// A thread that has not used the runtime has no context, so twinrun has to push one each time.
CUresult call_in_context(const std::function<void()>& body) {
    return devices_beneath().empty() ? CUDA_ERROR_INVALID_CONTEXT : call(body);
}

void require(bool holds, cudaError_t otherwise) {
    if (!holds) {
        throw Failure{otherwise};
    }
}

/// Machine code is an ELF file, and anything else must be the text of PTX.
std::string image_at(const char* start) {
    if (std::strncmp(start, ELFMAG, SELFMAG) != 0) {
        require(std::strstr(start, ".entry") != nullptr, cudaErrorInvalidPtx);
        return start;
    }
    Elf64_Ehdr header{};
    std::memcpy(&header, start, sizeof(header));
    require(header.e_machine == EM_CUDA, cudaErrorInvalidKernelImage);
    return {start, header.e_shoff};  // An ELF file's sections come before the section table.
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned /*flags*/) {
    return machine().devices > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) {
    return call([&] { *version = CUDA_VERSION; });
}

CUresult cuGetErrorString(CUresult status, const char** text) {
    return call([&] { *text = describe(static_cast<cudaError_t>(status)); });
}

CUresult cuLogsRegisterCallback(CUlogsCallback /*callback*/, void* /*data*/,
                                CUlogsCallbackHandle* /*handle*/) {
    return CUDA_SUCCESS;  // There is no log.
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle /*handle*/) {
    return CUDA_SUCCESS;
}

// NVIDIA's libraries ask for the driver's private interface as they load, and do without it.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDeviceGetCount(int* count) {
    return call([&] { *count = machine().devices; });
}

CUresult cuDeviceGet(CUdevice* device, int number) {
    return call([&] {
        require(number >= 0 && number < machine().devices, cudaErrorInvalidDevice);
        *device = number;
    });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice /*device*/) {
    return call([&] { name[machine().device_name().copy(name, room - 1)] = 0; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
    return call([&] { *value = machine().attribute(which); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* flags, int* is_active) {
    return call([&] { std::tie(*flags, *is_active) = std::pair(0, 1); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return call([&] { *context = context_of(device); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    return call([&] { *context = context_of(current_device()); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
    return call([&] { current_device() = context != nullptr ? context->device : 0; });
}

CUresult cuCtxPushCurrent(CUcontext context) {
    return call(
        [&] { devices_beneath().push_back(std::exchange(current_device(), context->device)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
    return call_in_context([&] {
        *context = context_of(std::exchange(current_device(), devices_beneath().back()));
        devices_beneath().pop_back();
    });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return call_in_context([&] {
        forbid_during_capture();
        *module = new CUmod_st{image_at(static_cast<const char*>(image)), current_device()};
    });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return call_in_context([&] {
        require(module->image.find(name) != std::string::npos, cudaErrorSymbolNotFound);
        const OwnKernel* const kernel = find_own_kernel(name);
        if (kernel == nullptr) {
            refuse(std::string("the source of the kernel ") + name);
        }
        *function = new CUfunc_st{kernel, module->device};
    });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream handle, void** arguments,
                        void** /*extra*/) {
    return call_in_context([&] {
        const OwnKernel& kernel = *function->kernel;
        Stream& stream = stream_of(handle);
        require(function->device == current_device() && stream.device == current_device(),
                cudaErrorInvalidResourceHandle);
        require(blocks > 0 && threads > 0 && threads <= kernel.most_threads && shared_bytes == 0 &&
                    blocks_y * blocks_z * threads_y * threads_z == 1,
                cudaErrorInvalidValue);
        ++machine().counts.own_launches;
        const auto* const bytes = static_cast<const std::byte*>(arguments[0]);
        enqueue(stream,
                [=, argument = std::vector(bytes, bytes + kernel.argument_size)](Stream& own) {
                    run_grid(blocks, threads, KernelAccess(own.device, argument),
                             [&] { kernel.run(argument.data()); });
                });
    });
}

CUresult cuMemAlloc(CUdeviceptr* memory, std::size_t size) {
    return call_in_context([&] {
        forbid_during_capture();
        *memory = std::bit_cast<CUdeviceptr>(allocate_on_device(size));
    });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr memory) {
    const std::scoped_lock lock(machine().mutex);
    const auto* const address = std::bit_cast<const void*>(memory);
    if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER ||
        !(device_of(address) || is_pinned(address))) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *static_cast<CUdeviceptr*>(value) = memory;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
    return call_in_context([&] { copy(std::bit_cast<void*>(to), from, size, stream_of(stream)); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
    return call_in_context([&] { copy(to, std::bit_cast<void*>(from), size, stream_of(stream)); });
}

CUresult cuMemsetD8Async(CUdeviceptr memory, unsigned char value, std::size_t size,
                         CUstream stream) {
    return call_in_context(
        [&] { fill(std::bit_cast<void*>(memory), value, size, stream_of(stream)); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
    return call_in_context([&] { *stream = create_stream(); });
}

CUresult cuStreamDestroy(CUstream /*stream*/) {
    return call_in_context([] {});
}

CUresult cuStreamSynchronize(CUstream stream) {
    return call_in_context([&] {
        if (machine().planted_fault != "wait") {
            wait_for(stream_of(stream));
        }
    });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
    return call_in_context(
        [&] { *status = static_cast<CUstreamCaptureStatus>(capture_status(stream_of(stream))); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
    return call([&] {
        *mode = static_cast<CUstreamCaptureMode>(
            std::exchange(capture_mode(), static_cast<cudaStreamCaptureMode>(*mode)));
    });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
